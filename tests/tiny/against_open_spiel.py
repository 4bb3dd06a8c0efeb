"""OpenSpiel's NashConv through the bridge. As a script, it compares the whole game with ours."""

import numpy as np

import rummy_agents
from rummy_training import exploitability


class Uneven(rummy_agents.Agent):
    """A mixed policy that depends on every part of the observation."""

    def action_probabilities(self, observation, action_mask):
        weights = np.random.default_rng(0).normal(size=(observation.shape[1], action_mask.shape[1]))
        odds = np.exp(observation @ weights / 4) * action_mask
        return odds / odds.sum(axis=1, keepdims=True)

    def choose_actions(self, observation, action_mask):
        bounds = self.action_probabilities(observation, action_mask).cumsum(axis=1)
        return (bounds > self.rng.random((len(bounds), 1)) * bounds[:, -1:]).argmax(axis=1)


def openspiel_nash_conv(game, agent):
    """The agent's NashConv in points, and the number of information states."""
    import pyspiel

    policy, states = {}, [game.new_initial_state()]
    while states:
        state = states.pop()
        if state.is_player_node() and (key := state.information_state_string()) not in policy:
            seen = state.information_state_tensor(), state.legal_actions_mask()
            chances = agent.probabilities(*map(np.array, seen))
            policy[key] = [(action, chances[action]) for action in state.legal_actions()]
        if state.current_player() != 1 or state.legal_actions() == [0, 1]:  # Else the game ends.
            states += map(state.child, state.legal_actions())
    return pyspiel.nash_conv(game, policy) * 4, len(policy)  # Its returns are our rewards.


if __name__ == "__main__":
    from rummy_env.open_spiel import pyspiel

    theirs, states = openspiel_nash_conv(pyspiel.load_game("rummy_tiny"), Uneven("tiny"))
    ours = exploitability(Uneven("tiny"), "tiny")
    print(f"NashConv: {theirs:.9f} by OpenSpiel, {ours.nash_conv:.9f} by exploitability")
    assert states == ours.information_states and abs(theirs - ours.nash_conv) < 1e-6
