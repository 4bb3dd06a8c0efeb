import pytest


@pytest.fixture
def no_pictures(monkeypatch):
    monkeypatch.setattr("rummy_training.learning.curves.draw", lambda table, config: b"")
