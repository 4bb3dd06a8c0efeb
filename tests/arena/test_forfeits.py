"""A failure costs its entrant one game, and costs nobody else anything."""

import os
import subprocess
import sys
import time
import zlib

import numpy as np
import psutil
import pytest

import rummy_agents
from arena_kit import classroom
from arena_kit.agents import Dice, GlobalDice
from rummy_env import Record
from rummy_training import AgentError, Results, evaluate, leaderboard, tournament

FIELD = {"opponents": "heuristic", "games": 80}


def descendants():
    """Without loky's tracker of resources, which stays for the life of this process."""
    alive = [p for p in psutil.Process().children(recursive=True) if p.status() != "zombie"]
    return {p.pid for p in alive if "resource_tracker" not in " ".join(p.cmdline())}


def is_marked(observation, one_in):
    return np.array([zlib.crc32(row.tobytes()) % one_in == 0 for row in observation])


class Marked:
    """Plays as `heuristic`, but fails in the positions that `is_marked`."""

    def __init__(self, variant, how):
        self.inner, self.how = rummy_agents.make("heuristic", variant), how

    def act(self, observation, action_mask):
        actions, marked = self.inner.act(observation, action_mask), is_marked(observation, 20)
        if self.how == "illegal move":
            return np.where(marked, action_mask.argmin(axis=1), actions)
        if marked.any():
            if self.how == "exit":
                os._exit(0)
            if self.how == "memory":
                self.hoard = np.ones(150_000_000, np.uint8)
                return actions
            raise KeyError("marked")
        return actions


@pytest.fixture(scope="module")
def cup(tmp_path_factory):
    folder = tmp_path_factory.mktemp("school")
    classroom.write(folder / "class")
    words = "tournament american class --opponents heuristic --games 80 --out cup"
    limits = "--on-error forfeit --decision-time 0.05"
    command = [sys.executable, "-m", "rummy_training", *words.split(), *limits.split()]
    # It returns only when no process holds the pipes.
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return folder, done, Results.load(folder / "cup")


def test_one_command_finishes_a_class_and_names_each_failure(cup):
    folder, done, results = cup
    assert results.complete
    assert dict(results.failures[["entrant", "kind"]].to_numpy()) == classroom.FAILING
    assert all(label in done.stdout for label in classroom.FAILING)
    assert len(done.stdout) + len(done.stderr) < 10_000
    assert not [p for p in psutil.process_iter(["cwd"]) if p.info["cwd"] == str(folder)]


def test_the_working_submissions_fare_as_they_would_without_the_others(cup):
    folder, _, results = cup
    paths = [folder / "class" / name for name in ("ann", "bob", "loud.py")]
    alone = tournament(paths, "american", on_error="forfeit", **FIELD)
    assert results.ranking[:3] == alone.ranking == classroom.WORKING
    assert all(
        results.evaluation(x).mean_score == alone.evaluation(x).mean_score for x in alone.ranking
    )


def test_the_record_of_a_first_failure_ends_where_it_happened(cup):
    folder, _, _ = cup
    (path,) = folder.glob("cup/failures/rare-*.json")
    record = Record.load(path)
    game = record.replay()
    assert record.names[game.current_player] == "rare"
    assert is_marked([game.observation()], 150).all()


def test_exactly_the_games_with_a_failure_are_lost_and_the_table_gains_nothing():
    kinds = ["exception", "exit", "illegal move", "memory"]
    entrants = {how: {"agent": Marked, "how": how} for how in kinds} | {"sound": "heuristic"}
    before, options = descendants(), {"opponents": "greedy", "games": 24, "workers": 1}
    results = tournament(entrants, "american", on_error="forfeit", memory_limit=0.1, **options)
    assert descendants() <= before
    decisions = results.decisions("sound")
    marked = np.unique(decisions.game[is_marked(decisions.observation, 20)]) % 24
    assert 3 < len(marked) < 20
    failures = results.failures.set_index("entrant")
    assert failures["kind"].to_dict() == {how: how for how in kinds}
    assert set(failures["count"]) == {len(marked)}
    *failing, sound = (rows for _, rows in results.games.groupby(results.games["game"] // 24))
    for rows in failing:
        lost = rows["forfeit"].to_numpy()
        assert (rows["game"][lost] % 24).tolist() == marked.tolist()
        assert set(zip(rows["score"][lost], rows["win"][lost], strict=True)) == {(-256, 0)}
        for column in ("score", "win"):  # Its stand-in plays as it would have.
            assert rows[column][~lost].tolist() == sound[column][~lost].tolist()


def test_a_failure_that_does_not_repeat_still_costs_a_game():
    class Once(Dice):
        calls = 0

        def act(self, observation, action_mask):
            self.calls += 1
            assert self.calls != 2
            return super().act(observation, action_mask)

    results = tournament([Once, "greedy"], "robbers", games=16, on_error="forfeit", workers=1)
    assert results.failures["count"].tolist() == [1]
    assert results.games.groupby("game")["forfeit"].sum().max() == 2  # both of its seats


def test_without_a_failure_forfeits_change_no_game():
    entrants, options = [Dice, GlobalDice, "random"], {"games": 48, "block": 16, "max_rounds": 5}
    expected = tournament(entrants, "robbers", workers=1, **options)
    results = tournament(entrants, "robbers", on_error="forfeit", workers=1, **options)
    assert results.games.equals(expected.games) and results.failures.empty


class Timed(Dice):
    def __init__(self, each=0.0, call=0.0, rare=0.0):
        super().__init__()
        self.each, self.call, self.rare = each, call, rare

    def act(self, observation, action_mask):
        rare = self.rare * is_marked(observation, 100).sum()
        time.sleep(self.call + self.each * len(observation) + rare)
        return super().act(observation, action_mask)


@pytest.mark.slow
@pytest.mark.parametrize("games", [48, 256])
def test_decision_time_means_the_same_at_any_number_of_games(games):
    entrants = {
        "steady": {
            "agent": Timed,
            "each": 0.004,
        },  # whose batches take longer than one decision may
        "slow": {"agent": Timed, "call": 0.3},
        "rare": {"agent": Timed, "rare": 0.5},
        "same moves": Timed,
    }
    options = {"opponents": "greedy", "games": games, "on_error": "forfeit", "decision_time": 0.05}
    results = tournament(entrants, "tiny", **options)
    lost = results.games.groupby("entrant", observed=True)["forfeit"].sum()
    asked = set(results.decisions("same moves").game)  # Some games end before its turn.
    assert lost["steady"] == lost["same moves"] == 0 and lost["slow"] == len(asked)
    assert set(results.failures["kind"]) == {"time"}
    assert lost["rare"] < games / 10 and (games == 48 or lost["rare"] > 0)


def test_importing_has_a_limit_and_what_an_agent_starts_ends_with_it(tmp_path):
    sleeper = [sys.executable, "-c", "import time; time.sleep(600)"]
    child = f"subprocess.Popen({sleeper!r}, cwd={str(tmp_path)!r})"
    files = {
        "stuck.py": classroom.agent() + "time.sleep(600)",
        "parent.py": classroom.agent() + child,
    }
    classroom.write(tmp_path, files)
    results = tournament([tmp_path, "greedy"], "tiny", games=8, on_error="forfeit", build_time=3)
    ((entrant, message),) = results.failures[["entrant", "message"]].to_numpy()
    assert entrant == "stuck" and "build_time of 3 s" in message
    assert not [p for p in psutil.process_iter(["cwd"]) if p.info["cwd"] == str(tmp_path)]


def test_a_wrong_name_is_refused_even_with_forfeits():
    with pytest.raises(ValueError, match="gredy"):
        tournament(["gredy", "random", "greedy"], "tiny", on_error="forfeit")


def test_stopping_is_the_default_and_a_stopped_tournament_can_go_on_with_forfeits(tmp_path):
    entrants = [{"agent": Marked, "how": "exception", "label": "marked"}, "greedy"]
    options = {"games": 16, "out": tmp_path, "resume": True, "workers": 1}
    with pytest.raises(AgentError, match="marked"):
        tournament(entrants, "american", **options)
    assert tournament(entrants, "american", on_error="forfeit", **options).complete
    with pytest.raises(ValueError, match="other limits"):
        tournament(entrants, "american", on_error="forfeit", decision_time=9, **options)


def test_an_evaluation_tells_of_its_forfeits():
    result = evaluate(
        {"agent": Marked, "how": "exception"}, "american", games=16, on_error="forfeit"
    )
    assert "KeyError" in str(result)


@pytest.mark.slow
def test_a_leaderboard_goes_on_without_a_submission_that_cannot_be_loaded(tmp_path):
    classroom.write(tmp_path, {name: classroom.FILES[name] for name in ("cheat.py", "syntax.py")})
    board = leaderboard([tmp_path, "greedy"], "american", deals=3, on_error="forfeit", workers=1)
    assert list(board) == ["greedy", "cheat"]
    assert "SyntaxError" in str(board) and "illegal move" in str(board["cheat"])
