"""Finding what a seat may not know in the messages that a kernel sent to the page."""

import json
import re
from collections import Counter

CARD = re.compile(r"(?<![\w=-])(JK|[2-9ATJQK][CDHS])(?![\w-])")


def sent_by_kernel(frames):
    """The content of each message, less the page's own source and the echo of the cell."""
    from jupyter_server.services.kernels.connection.base import deserialize_msg_from_ws_v1

    from rummy_training.table.widget import Page

    for frame in frames:
        _, (header, _, _, content, *buffers) = deserialize_msg_from_ws_v1(frame)
        assert not buffers
        content = json.loads(content)
        state = content.get("data", {}).get("state", {})
        assert state.pop("_esm", Page._esm) == Page._esm
        if json.loads(header)["msg_type"] != "execute_input":
            yield content


def leaks(messages, record, seat):
    """A line for each thing in the messages, up to the game's end, that the seat had not seen."""
    seen, held, taken, by_step = set(), Counter(), Counter(), []
    for game, action in zip(record.steps(), [*record.actions, None], strict=True):
        table = [card for meld in game.table for card in meld.cards]
        seen |= set(map(str, [*game.hand(seat), *table, *game.loose, *game.discards]))
        held = Counter((n, str(card)) for n in range(game.players) for card in game.hand(n))
        by_step.append((set(seen), held & taken, game.current_player))
        if action == "take":
            taken[game.current_player, str(game.discards[0])] += 1
    found, step = [], 0
    for message in messages:
        scene = message.get("data", {}).get("state", {}).get("scene", {})
        if scene.get("over"):
            break
        step, text = scene.get("step", step), json.dumps(message)
        seen, known, mover = by_step[step]
        found += [f"{card} at step {step}" for card in set(CARD.findall(text)) - seen]
        others = scene.get("seats", [])[1:]
        shown = Counter((x["seat"], card) for x in others for card in x["cards"] if card != "back")
        found += [f"{card} of seat {other} at step {step}" for other, card in shown - known]
        found += ["the seed"] * (str(record.seed) in text)
        found += ["an opponent's probabilities"] * (bool(scene.get("inside")) and mover != seat)
    return found
