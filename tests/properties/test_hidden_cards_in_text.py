"""Text tells no hidden card, and every move that it offers can be read back."""

from game_strategies import examples, games_in_progress, seeds
from hypothesis import given

from rummy_agents.text import prompt, read_reply


def text_for(game, seat):
    seen = game.observation(seat), game.action_mask(seat), game.public_history(seat)
    return prompt(game.variant, *seen)


@examples(40)
@given(games_in_progress(), seeds)
def test_hidden_cards_change_no_text(game, seed):
    seat = (game.current_player + seed % 2) % game.players
    text = text_for(game, seat)
    assert text_for(game.resample_hidden(seat, seed), seat) == text
    assert f"Your hand: {' '.join(map(str, game.hand(seat)))}" in text
    offered = text_for(game, game.current_player).split("Legal moves:\n")[1].splitlines()[:-2]
    read = [read_reply(game.variant, line, game.action_mask()) for line in offered]
    assert read == game.legal_actions()
