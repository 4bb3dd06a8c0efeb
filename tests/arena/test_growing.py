"""More games, more entrants and a precision: only what is new is played."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from arena_kit import classroom
from arena_kit.agents import Dice, GlobalDice
from rummy_training import AgentError, Results, evaluate, gauntlet, tournament
from rummy_training.contests.settings import from_folder

SAMPLES = Path(__file__).parents[1] / "samples"
QUICK = {"block": 16, "workers": 1, "max_rounds": 6}
KINDS = {"mixed": {}, "field": {"opponents": "heuristic"}, "round robin": {"round_robin": True}}
ASKED = []


class Counted:
    def act(self, observation, action_mask):
        ASKED.append(len(observation))
        return action_mask.argmax(axis=1)


def play(entrants, **options):
    """The results, and the number of decisions that `Counted` was asked for."""
    ASKED.clear()
    return tournament(entrants, "robbers", **QUICK | options), sum(ASKED)


def assert_same(results, expected):
    assert results.games.equals(expected.games)
    assert results.to_dict() == expected.to_dict()
    last = int(results.games["game"].max())
    assert all(results.record(n).to_dict() == expected.record(n).to_dict() for n in (0, last))


@pytest.mark.parametrize("kind", KINDS)
def test_more_games_play_only_the_new_ones(tmp_path, kind):
    entrants, options = [Counted, "greedy"], KINDS[kind]
    _, first = play(entrants, games=24, out=tmp_path, **options)
    grown, second = play(entrants, games=44, out=tmp_path, resume=True, **options)
    whole, at_once = play(entrants, games=44, **options)
    assert first + second == at_once
    assert_same(grown, whole)
    assert_same(Results.load(tmp_path), whole)
    assert play(entrants, out=tmp_path, resume=True, **options)[1] == 0


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("agent", ["random", Dice, GlobalDice])
def test_a_tournament_of_agents_that_draw_grows_into_the_one_played_at_once(tmp_path, kind, agent):
    play([agent, "greedy"], games=24, out=tmp_path, **KINDS[kind])
    grown, _ = play([agent, "greedy"], games=44, out=tmp_path, resume=True, **KINDS[kind])
    assert_same(grown, play([agent, "greedy"], games=44, **KINDS[kind])[0])


@pytest.mark.parametrize("kind", ["field", "round robin"])
def test_an_added_entrant_plays_only_its_own_games(tmp_path, kind):
    options = {"games": 24, **KINDS[kind]}
    _, first = play([Counted, "random"], out=tmp_path, **options)
    grown, second = play(["greedy", Counted, "random"], out=tmp_path, resume=True, **options)
    whole, at_once = play(["greedy", Counted, "random"], **options)
    assert first + second == at_once
    assert_same(grown, whole)


def test_entrants_cannot_leave_nor_join_mixed_tables(tmp_path):
    play(["random", "greedy"], games=16, out=tmp_path)
    with pytest.raises(ValueError, match="at mixed tables"):
        play(["random", "greedy", "heuristic"], out=tmp_path, resume=True)
    with pytest.raises(ValueError, match="its entrant greedy is missing"):
        play(["random", "heuristic"], out=tmp_path, resume=True)


def test_an_interrupted_addition_loses_nothing(tmp_path):
    def interrupting():
        ASKED.append(0)
        if len(ASKED) > 1:
            raise KeyboardInterrupt
        return Dice()

    before, _ = play(["random"], games=24, out=tmp_path, **KINDS["field"])
    with pytest.raises(KeyboardInterrupt):
        play([interrupting, "random"], games=48, out=tmp_path, resume=True, **KINDS["field"])
    assert Results.load(tmp_path).evaluation("random") == before.evaluation("random")


@pytest.mark.parametrize(
    "name", ["tournament-v1", "tournament-v1-field", "tournament-v2", "tournament-v3"]
)
def test_a_folder_of_any_release_keeps_its_games_and_takes_more(tmp_path, name):
    folder = shutil.copytree(SAMPLES / name, tmp_path / name)
    before, call = Results.load(SAMPLES / name), from_folder(folder)
    grown = tournament(**call | {"games": 3 * call["games"], "workers": 1}, resume=True)
    assert grown.complete and len(grown.games) == 3 * len(before.games)
    kept = grown.games[grown.games["deal"] <= before.games["deal"].max()]
    assert (
        kept.drop(columns="game").reset_index(drop=True).equals(before.games.drop(columns="game"))
    )
    assert grown.record(0).to_dict() == before.record(0).to_dict()
    assert_same(Results.load(folder), grown)
    assert json.loads((folder / "tournament.json").read_text())["version"] == 3
    assert not list(folder.glob("blocks/??????.npz"))


def test_an_old_folder_with_a_gap_grows_into_the_tournament_played_at_once(tmp_path):
    folder = shutil.copytree(SAMPLES / "tournament-v1-field", tmp_path / "cup")
    (folder / "blocks/000001.npz").unlink()
    assert not Results.load(folder).complete
    call = from_folder(folder) | {"games": 30, "workers": 1}
    call["entrants"] = [*call["entrants"], "random"]
    assert tournament(**call, resume=True).games.equals(tournament(**call | {"out": None}).games)


def test_results_store_versions_and_resuming_never_mixes_two(tmp_path):
    results, _ = play(["greedy", "selfplay"], games=8, out=tmp_path)
    versions = results.to_dict()["provenance"]["agent_versions"]
    assert versions["greedy"] == 1 and versions["selfplay"] >= 1
    manifest = json.loads((tmp_path / "tournament.json").read_text())
    manifest["entrants"][1] |= {"identity": "selfplay v99", "version": 99}
    (tmp_path / "tournament.json").write_text(json.dumps(manifest))
    with pytest.raises(ValueError, match="the entrant selfplay = selfplay v99"):
        play(["greedy", "selfplay"], games=16, out=tmp_path, resume=True)


class Biased(Dice):
    def __init__(self, bias):
        super().__init__()
        self.bias = np.array([bias])


def test_another_object_of_the_same_class_cannot_resume(tmp_path):
    play([Biased(1), "greedy"], games=8, out=tmp_path)
    with pytest.raises(ValueError, match="the entrant Biased"):
        play([Biased(2), "greedy"], games=8, out=tmp_path, resume=True)
    assert play([Biased(1), "greedy"], games=16, out=tmp_path, resume=True)[0].complete


def test_an_edited_file_resumes_only_after_its_own_failure_and_then_plays_anew(tmp_path):
    file, out = tmp_path / "mine.py", tmp_path / "cup"
    options = {"opponents": "heuristic", "games": 160, "resume": True}
    last_move = "return (action_mask * range(1, action_mask.shape[1] + 1)).argmax(axis=1)"
    tiring = "Mine.calls = getattr(Mine, 'calls', 0) + 1", "assert Mine.calls < 80"
    file.write_text(classroom.agent(*tiring, last_move))
    with pytest.raises(AgentError) as caught:
        play(["greedy", file], out=out, **options)
    assert caught.value.results.evaluation("mine").games > 0
    file.write_text(classroom.agent())
    mended, _ = play(["greedy", file], out=out, **options)
    assert_same(mended, play(["greedy", file], out=tmp_path / "fresh", **options)[0])
    file.write_text(classroom.agent(last_move))
    with pytest.raises(ValueError, match="the entrant mine"):
        play(["greedy", file], out=out, **options)


def test_equals_play_until_the_interval_is_as_narrow_as_asked(capsys):
    result = evaluate("random", "tiny", "random", precision=0.1)
    low, high = result.score_interval
    assert 0.08 < (high - low) / 2 <= 0.1
    assert result.mean_score == evaluate("random", "tiny", "random", games=result.games).mean_score
    margins = [float(x.split("±")[1].split(",")[0]) for x in capsys.readouterr().err.splitlines()]
    assert len(margins) > 3 and margins[0] > 3 * margins[-1]


def test_a_lead_of_ten_times_the_precision_takes_under_a_fifth_of_the_games():
    fixed = evaluate("greedy", "tiny", "random", games=4000)
    precision, margin = fixed.mean_score / 10, fixed.score_interval[1] - fixed.mean_score
    needed = 4000 * (margin / precision) ** 2
    assert evaluate("greedy", "tiny", "random", precision=precision).games < needed / 5


def test_games_is_the_most_and_resuming_reaches_the_same_end(tmp_path):
    entrants, options = ["greedy", "equilibrium"], {"opponents": "random", "precision": 0.05}
    options |= {"workers": 1, "progress": False}
    capped = tournament(entrants, "tiny", games=256, out=tmp_path, **options)
    assert capped.complete and capped.evaluation("greedy").games == 256
    resumed = tournament(entrants, "tiny", out=tmp_path, resume=True, **options)
    assert resumed.evaluation("greedy").games > 256
    assert_same(resumed, tournament(entrants, "tiny", **options))


def test_a_gauntlet_stops_at_a_clear_lead_with_the_games_of_that_size():
    result = gauntlet("random", "robbers", precision=1, workers=1, progress=False)
    assert result.to_dict()["deals"] == 20 and result.mean.high < 0
