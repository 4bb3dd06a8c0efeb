import json

import pytest

from rummy_training import sweep
from rummy_training.arena.store import locked

pytest.importorskip("sb3_contrib")

TINY = {"steps": 256, "num_envs": 16, "n_steps": 8, "batch_size": 64, "width": 8}
TINY |= {"eval_games": 8, "eval_opponent": "greedy", "opponents": "greedy", "games": 8}


def test_a_sweep_trains_each_seed_once_and_compares_them(tmp_path):
    def run(**changes):
        return sweep("robbers", **TINY | {"out": tmp_path, "workers": 1, "seeds": [3]} | changes)

    with locked(tmp_path), pytest.raises(ValueError, match="another process is writing"):
        run()
    first = run(games=8e0).runs[3]
    written = first.best.stat().st_mtime_ns
    with pytest.raises(ValueError, match="not empty"):
        run()
    with pytest.raises(ValueError, match="width = 8, not 16"):
        run(resume=True, width=16)

    both = run(resume=True, seeds=[3, 4])
    assert first.best.stat().st_mtime_ns == written
    assert [(r.config.seed, r.steps) for r in both.runs.values()] == [(3, 256), (4, 256)]
    assert "Over 2 seeds" in str(both)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert set(summary["standings"]) == {"seed-3", "seed-4", "greedy (field)"}
