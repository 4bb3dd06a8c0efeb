"""The Python side of the table: it answers the page with what the person may see."""

import contextlib
import json
import traceback
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from rummy_agents import Agent
from rummy_agents.user_code.errors import explain
from rummy_env import Card, IllegalAction, spec
from rummy_env._util.files import printable
from rummy_env.cards import parse_cards
from rummy_env.variant import find_variant
from rummy_env.variant.restoring import fields_of
from rummy_training.coach.guesses import can_guess, guesses
from rummy_training.coach.moves import after_actions, choices, rearranges, usable
from rummy_training.coach.opening import opening_remark
from rummy_training.coach.reasons import Advice
from rummy_training.coach.report import worth_showing
from rummy_training.coach.review import Reviewer
from rummy_training.table import clicks
from rummy_training.table.meld_order import MeldOrder
from rummy_training.table.opinions import decision
from rummy_training.table.prompt import prompt
from rummy_training.table.replaying import Replay
from rummy_training.table.saving import SavedGame
from rummy_training.table.scene import Scene, cards_scene, inside_scene, review_scene
from rummy_training.table.sitting import Sitting

_AT_ANY_TIME = ("guess", "look", "pause", "save", "seat")


class Host:
    """A message names what to `do`, the picked `cards`, and the position that it was meant `at`.

    A move for an earlier position is dropped, so a double click or a second view moves only once.
    """

    def __init__(self, sitting: Sitting, inspected: Mapping[str, Agent]) -> None:
        self.sitting = sitting
        self.error: BaseException | None = None
        self._inspected = inspected or {sitting.adviser_name: sitting.adviser}
        self._looking, self._at = bool(inspected), 0
        self._replay: Replay | None = None
        self._reviewing = self._guessing = False
        self._notice, self._news = "", Scene()
        self._paused, self._order = False, MeldOrder()
        self._reviewers: dict[bool, Reviewer] = {}  # of this deal, by whether it is practice
        self._files: dict[bool, SavedGame] = {}  # likewise
        self._arrive()

    def receive(self, message: Mapping[str, Any]) -> None:
        if message.get("at") != self._at and message.get("do") not in _AT_ANY_TIME:
            return
        self._notice, self._news = "", {}
        try:
            self._obey(message)
        except ValueError as error:
            self._notice = printable(error, 600)

    def scene(self) -> Scene:
        if self._replay:
            review = self._reviewer.review() if self._reviewer and self._reviewing else None
            shown = {"at": self._at, "returns": True, "review": review and review_scene(review)}
            return self._replay.scene() | shown | {"practice": self.sitting.is_practice}
        sitting, game = self.sitting, self.sitting.game
        scene = cards_scene(game, sitting.seat, sitting.before, sitting.changes(), sitting.labels)
        scene |= {"at": self._at, "deal": sitting.deal, "totals": sitting.totals.tolist()}
        scene |= {"verbs": self._verbs(), "order": self._order.of(game), "paused": self._paused}
        scene["practice"] = sitting.is_practice
        offered = [*map(list, sitting.candidates().items())]
        scene["opponents"] = {"offered": offered, "seated": list(sitting.names)}
        if sitting.is_my_turn:
            scene |= {"mine": self._my_turn(), "inside": self._look_inside()}
        elif game.is_over:
            scene["results"] = [result._asdict() for result in sitting.results()]
            scene["record"] = json.dumps(sitting.record.to_dict(), indent=1) + "\n"
            scene["file"] = f"{self._file_stem()}-{sitting.deal}.json"
            if self._reviewer and self._reviewing:
                scene["progress"] = [len(self._reviewer.judgements), self._reviewer.total]
        scene["guesses"] = self._guess()
        scene["looking"] = list(self._inspected) if self._looking else []
        return scene | {"notice": self._notice, "news": self._news or None, "fault": self._fault}

    def _arrive(self) -> None:
        """Forget all that belonged to the last position."""
        self._at += 1
        self._picked: list[Card] = []
        self._ways: clicks.Ways = {}
        self._clicked: int | None = None  # the meld that the picked cards are meant for
        self._advice: list[Advice] = []
        self._inside: Scene | None = None
        self._guesses: list[Scene] | None = None
        self._fault, self._replay, self._reviewing = "", None, False

    def _obey(self, message: Mapping[str, Any]) -> None:
        sitting, offered, do = self.sitting, self._choices(), message.get("do")
        picked = parse_cards(message.get("cards", ""))
        is_held = not Counter(picked) - Counter(sitting.game.hand(sitting.seat))
        self._picked, self._ways = picked if is_held else [], {}
        match do:
            case "verb" | "meld" | "choose" | "follow":
                sitting.check_turn()
                self._offer(self._ways_of(message, offered))
            case "tick" if self._paused:  # Another view's timer was already running.
                pass
            case "tick" | "step" | "skip" | "random" if sitting.is_their_turn:
                self._let_them_move(all_turns=do == "skip", at_random=do == "random")
            case "undo":
                sitting.undo()
                self._arrive()
            case "hint":
                sitting.check_turn()
                with self._asking(sitting.adviser_name):
                    self._advice = self._advice or sitting.hint()
            case "look":
                self._looking = not self._looking
            case "guess":
                self._guessing = not self._guessing
            case "pause":
                self._paused = not self._paused
            case "seat":
                sitting.seat_opponent(message.get("place", -1), message.get("what", ""))
                self._arrive()
            case "save":
                self._save()
            case "deal":
                sitting.next_deal()
                self._order, self._reviewers, self._files = MeldOrder(), {}, {}
                self._arrive()
            case "replay" if sitting.game.is_over:
                with self._asking(" or ".join(self._inspected)):
                    self._replay = Replay(sitting.record, self._inspected, None)
                self._reviewing = False
            case "review" if sitting.game.is_over:
                self._review()
            case "retry" if self._reviewer and self._replay and self._reviewing:
                sitting.practise(self._reviewer.review().before(int(message.get("what", -1))))
                self._files.pop(True, None)
                self._order = MeldOrder()
                self._arrive()
            case "real" if sitting.is_practice:
                sitting.end_practice()
                self._order = MeldOrder()
                self._arrive()
            case "return":
                self._replay, self._reviewing = None, False
            case "go" if self._replay:
                self._replay.receive(message)

    @property
    def _reviewer(self) -> Reviewer | None:
        return self._reviewers.get(self.sitting.is_practice)

    def _review(self) -> None:
        """A few decisions for each message. The page asks again while it is shown the progress."""
        sitting, reviewer, self._reviewing = self.sitting, self._reviewer, False
        if reviewer is None or reviewer.record != sitting.record:
            reviewer = Reviewer(sitting.record, sitting.seat, sitting.players)
            self._reviewers[sitting.is_practice] = reviewer
        reviewer.advance()
        self._reviewing = True
        if len(reviewer.judgements) == reviewer.total:
            self._replay = Replay(sitting.record, (), sitting.seat)
            for worst in worth_showing(reviewer.review())[:1]:
                self._replay.receive({"do": "go", "step": worst.step})

    def _guess(self) -> list[Scene] | None:
        """None if the panel is closed, and empty while there is nothing to guess."""
        game, seat = self.sitting.game, self.sitting.seat
        if self._guessing and self._guesses is None:
            try:
                is_time = not game.is_over and can_guess(game, seat)
                self._guesses = guesses(game, seat) if is_time else []
            except ValueError as failure:
                self._guessing, self._notice = False, printable(failure, 600)
        return self._guesses if self._guessing else None

    def _ways_of(self, message: Mapping[str, Any], offered: clicks.Ways) -> clicks.Ways:
        game, what = self.sitting.game, message.get("what", "")
        if message["do"] != "choose":
            self._clicked = what if message["do"] == "meld" else None
        if message["do"] == "verb" and what in clicks.verbs(game):
            return clicks.ways(game, what, self._picked)
        if message["do"] == "meld" and what in range(len(game.table)):
            return clicks.ways_onto(game, game.table[what], self._picked)
        if message["do"] == "choose" and what in offered:
            return {what: offered[what]}
        if message["do"] == "follow" and self._advice:
            actions = [action.name for advice in self._advice for action in advice.actions]
            return {"hint": after_actions(game, actions)}
        return {}

    def _offer(self, ways: clicks.Ways) -> None:
        """Make the move if there is only one way to mean it, and else let the person choose."""
        self._ways = ways
        if len(ways) == 1:
            before, (after,) = self.sitting.game, ways.values()
            if self._clicked is not None and not rearranges(before):
                remark = self._order.follow_click(before, after, self._clicked)
                self._news = {"text": remark} if remark else {}
            self.sitting.move_to(after)
            self._arrive()

    def _save(self) -> None:
        """Python writes the file, since a record holds the seed, which the page must not have."""
        sitting = self.sitting
        try:
            if sitting.is_practice not in self._files:
                model = Path(f"{self._file_stem()}.json").absolute()
                self._files[sitting.is_practice] = SavedGame.numbered(model)
            path = self._files[sitting.is_practice].save(sitting.record)
        except OSError as error:
            raise ValueError(f"cannot save the game: {error}") from error
        self._news = {"file": printable(path, 300)}

    def _file_stem(self) -> str:
        variant = self.sitting.game.variant
        return f"{variant}-practice" if self.sitting.is_practice else variant

    def _choices(self) -> clicks.Ways:
        return self._ways or (choices(self.sitting.game) if self.sitting.is_my_turn else {})

    def _let_them_move(self, all_turns: bool, at_random: bool) -> None:
        sitting = self.sitting
        self._arrive()
        try:
            sitting.let_opponent_move(at_random=at_random)
            while all_turns and sitting.is_their_turn:
                sitting.let_opponent_move()
        except (Exception, SystemExit) as error:
            self.error, name = error, sitting.labels[sitting.game.current_player]
            self._fault = f"{name} {_without_its_words(error)}"

    @contextlib.contextmanager
    def _asking(self, name: str) -> Iterator[None]:
        """Around an agent that is given only what the person sees, so may be quoted."""
        try:
            yield
        except (Exception, SystemExit) as error:
            self.error = error
            raise ValueError(f"{name} raised {explain(error)}") from error

    def _verbs(self) -> list[Scene]:
        """For each button, whether some cards would do for it, and whether the picked ones do."""
        game, buttons = self.sitting.game, []
        legal = clicks.legal_verbs(game) if self.sitting.is_my_turn else []
        for verb in clicks.verbs(game):
            ready = verb in legal and bool(clicks.possible_ways(game, verb, self._picked))
            cards = clicks.takes_cards(game, verb)
            buttons.append({"verb": verb, "cards": cards, "legal": verb in legal, "ready": ready})
        return buttons

    def _my_turn(self) -> Scene:
        game = further = self.sitting.game
        if self._picked and rearranges(game):  # Mark what can join the picked cards.
            further = clicks.possible_ways(game, "play", self._picked).get("play", game)
        targets = clicks.targets(game, self._picked)
        seen = fields_of(spec(game.variant).view(game.observation()))
        hint = [{"move": advice.move, "reason": advice.reason} for advice in self._advice]
        said = find_variant(game.variant).wording.remarks(seen)
        remarks = [f"{line.rstrip('.')}." for line in said]
        return {
            "usable": sorted(map(str, usable(further))),
            "targets": [place for place, meld in enumerate(game.table) if meld in targets],
            "choices": list(self._choices()),
            "prompt": prompt(game, self._picked),
            "remarks": [*remarks, "" if further.is_over else opening_remark(further)],
            "undo": self.sitting.can_undo,
            "adviser": self.sitting.adviser_name,
            "hint": hint,
        }

    def _look_inside(self) -> Scene | None:
        game = self.sitting.game
        if self._looking and self._inside is None:
            try:
                with self._asking(" or ".join(self._inspected)):
                    self._inside = inside_scene(game.variant, decision(self._inspected, game))
            except ValueError as failure:
                self._looking, self._notice = False, str(failure)
        return self._inside if self._looking else None


def _without_its_words(error: BaseException) -> str:
    """What an opponent's error says might name its cards."""
    if isinstance(error, IllegalAction):
        return "chose an illegal move"
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{frame.name} ({Path(frame.filename).name}, line {frame.lineno})"
    return f"raised {type(error).__name__} in {place}"
