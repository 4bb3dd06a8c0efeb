"""The computed inputs of the `cards` network, for docs/networks.md.

The names, places and groups come from the code. Only the explanations are written here, and an
input that has none is an error.
"""

from rummy_agents.registry import network_inputs

MEANINGS = {
    "american": {
        "deadwood deadwood_penalty no_deadwood": (
            "The fewest natural cards that cannot be laid now, ignoring swaps; their penalty; "
            "and whether there are none."
        ),
        "points can_open": "The most opening points that can be laid, and whether that is enough.",
        "more_deadwood": "The change in deadwood that the action causes.",
        "need need_is_1 need_is_2 need_is_3 covers": (
            "The fewest draws needed to go out with melds that each lack at most one card, "
            "and the number of ways to do so."
        ),
        "wanted wanted_next": (
            "The unseen cards that would reduce that number, and those that would help a plan "
            "that needs one draw more."
        ),
        "more_need fewer_wanted fewer_wanted_next": "The changes in these that the action causes.",
        "penalty_shed opens": "The penalty that the action removes, and whether it opens.",
        "new_ends known_ends new_swaps": (
            "The change in the unseen cards, and in the opponents' known cards, that could be "
            "added to a meld; and in the unseen cards that could be swapped for a joker."
        ),
        "players few_players opening_points single_meld": "The rule options.",
        "has_drawn opened was_opened is_opening must_go_out points_laid": "The state of the turn.",
        "stock discards early refilled": (
            "The size of the stock, the rounds played as estimated from the discards, and "
            "whether the stock was refilled."
        ),
        "held penalty jokers own_known": (
            "The hand's size, penalty and jokers, and how many of its cards the opponents know."
        ),
        "unseen_jokers table_jokers top_joker": "Where the other jokers are.",
        "addable swappable swaps_held": (
            "The unseen cards that could be added or swapped, and the swaps that the hand can make."
        ),
        "next_size next_opened next_known previous_size previous_opened previous_known": (
            "The hand size, opening and number of known cards of the next and previous players."
        ),
        "least_size others_size others_opened others_near_out": (
            "The opponents' smallest and total hand size, how many have opened, and how many "
            "hold at most three cards."
        ),
        "others_known most_known others_jokers others_can_add": (
            "The opponents' known cards: in total, the most in one hand, the jokers, and those "
            "that could be added to a meld."
        ),
    },
    "robbers": {
        "all_fits all_but_one": "Whether the whole hand can be laid, or all but one card.",
        "clashes clashes_twice": (
            "Whether at least one, or two, of the playable cards must be left over in any laying."
        ),
        "can_tie can_lead": "Whether the hand can get down to, or below, the smallest other hand.",
        "fits_alone fits_in_two goes_out": (
            "Whether the card can be laid alone, or with one neighbour; and whether taking it "
            "allows going out."
        ),
        "table_melds table_halves table_far": (
            "The unseen cards that would form a meld with cards on the table, that would form "
            "two thirds of one, and that would not."
        ),
        "helps_melds helps_halves helps_nobody follow_ups": (
            "The unseen cards that would newly do so once the card is laid, and the cards in "
            "the hand that would newly form a meld."
        ),
        "outs": "The unseen cards that would form a meld with the card to be discarded.",
        "stuck_outs": "The unseen cards that would form a meld with the hand's unplayable cards.",
        "players few_players pack_jokers discard_pile opening_points": "The rule options.",
        "stock stock_empty last_draw": (
            "The size of the stock, and whether it is empty or will be within a round."
        ),
        "has_drawn has_laid laid can_stop": "The state of the turn.",
        "held table": "The number of cards in the hand and on the table.",
        "jokers table_jokers unseen_jokers top_joker": "Where the jokers are.",
        "stuck stuck_is_0 stuck_is_1 stuck_is_2 few_stuck": (
            "The number of cards in the hand that the mask does not allow to be played."
        ),
        "fewest near_out": "The size of the smallest other hand.",
        "behind leads leads_by_1 ties behind_by_1 behind_by_2 behind_by_3": (
            "The difference between the hand's size and that one, which decides a blocked game."
        ),
        "sharers next_behind second_behind previous_behind most_behind": (
            "How many opponents have the fewest cards, and how far the others are behind."
        ),
        "passes last_to_pass losers_to_pass no_loser_to_pass": (
            "The passes so far, whether one more would block the game, and how many players "
            "who would lose it have not passed yet."
        ),
    },
}


def inputs(variant):
    """A sentence that counts the inputs, and a table of them."""
    code = network_inputs(variant, "cards").value
    context, row = code.CONTEXT.names, code.ROW.names
    groups = reversed(code.FACTS.items())  # Of two names for one group, the first is shown.
    group_of = {name: f"`{key}`" for key, names in groups for name in names.split()}
    assert sorted(" ".join(MEANINGS[variant]).split()) == sorted({*context, *row})
    lines = ["| inputs | computed for | group | meaning |", "|---|---|---|---|"]
    for words, meaning in MEANINGS[variant].items():
        names = words.split()
        ((of_position, of_action, group),) = {
            (name in context, name in row, group_of.get(name, "always on")) for name in names
        }
        places = " and ".join(["position"] * of_position + ["action"] * of_action)
        lines.append(f"| `{'`, `'.join(names)}` | {places} | {group} | {meaning} |")
    always = sum(name not in group_of for name in context + row)
    planes = "`, `".join(["hand", *code.WIDE]), "`, `".join(code.NARROW)
    return (
        f"There are {len(context) + len(row)} computed inputs: {len(context)} for the position "
        f"and {len(row)} for each action. With `facts=False`, {always} of them remain.\n"
        f"A row shows the planes `{planes[0]}` around its card, and `{planes[1]}` at the card "
        "itself.\n\n" + "\n".join(lines)
    )
