import pytest


@pytest.fixture
def no_pictures(monkeypatch):
    monkeypatch.setattr("rummy_training.learning.metrics.Metrics.draw", lambda self, config: None)
