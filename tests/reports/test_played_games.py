"""Figures that mislead easily, on real games and through public names alone."""

import numpy as np

import rummy_agents
from rummy_training import evaluate, tournament


class Copy:
    """Plays as `heuristic` does, except that it makes another move in its first `slips` choices."""

    def __init__(self, slips):
        self.slips, self.agent = slips, rummy_agents.make("heuristic", "american")

    def act(self, observation, action_mask):
        actions = np.array(self.agent.act(observation, action_mask))
        for row in np.flatnonzero(action_mask.sum(axis=1) > 5)[: self.slips]:
            actions[row] = next(x for x in np.flatnonzero(action_mask[row]) if x != actions[row])
            self.slips -= 1
        return actions


def test_one_changed_move_does_not_shrink_the_intervals_of_a_copy():
    exact, changed = (evaluate(Copy(slips), "american", games=120) for slips in (0, 1))
    assert exact.mean_score == 0 != changed.mean_score
    assert np.ptp(changed.score_interval) >= 0.99 * np.ptp(exact.score_interval) > 0
    assert np.ptp(changed.win_interval) >= 0.99 * np.ptp(exact.win_interval) > 0


def test_weak_entrants_do_not_put_the_field_first():
    results = tournament(
        ["greedy", "random"], "american", opponents="heuristic", games=40, workers=1
    )
    assert results.ranking == list(results.standings.index) == ["greedy", "random"]
