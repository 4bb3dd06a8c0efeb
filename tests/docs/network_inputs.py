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
        "players few_players opening_points single_meld has_drawn opened was_opened is_opening "
        "must_go_out points_laid stock discards early refilled": "The rules, turn and piles.",
        "held penalty jokers own_known unseen_jokers table_jokers top_joker": (
            "The hand, how much of it the opponents know, and the other jokers."
        ),
        "addable swappable swaps_held": (
            "The unseen cards that could be added or swapped, and the swaps that the hand can make."
        ),
        "next_size next_opened next_known previous_size previous_opened previous_known least_size "
        "others_size others_opened others_near_out others_known most_known others_jokers "
        "others_can_add": "The opponents' hand sizes, openings and known cards.",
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
        "players few_players pack_jokers discard_pile opening_points stock stock_empty last_draw "
        "has_drawn has_laid laid can_stop": "The rules, the stock and the turn.",
        "held table jokers table_jokers unseen_jokers top_joker": "Counts of cards and jokers.",
        "stuck stuck_is_0 stuck_is_1 stuck_is_2 few_stuck": (
            "The cards in the hand that the mask does not allow to be played."
        ),
        "fewest near_out behind leads leads_by_1 ties behind_by_1 behind_by_2 behind_by_3 sharers "
        "next_behind second_behind previous_behind most_behind": (
            "Each hand's size against the smallest, which decides a blocked game."
        ),
        "passes last_to_pass losers_to_pass no_loser_to_pass": (
            "The passes so far, and who would lose a blocked game but has yet to pass."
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
    lines = ["| inputs | of | group | meaning |", "|---|---|---|---|"]
    for words, meaning in MEANINGS[variant].items():
        names = words.split()
        ((of_position, of_action, group),) = {
            (name in context, name in row, group_of.get(name, "always")) for name in names
        }
        places = "both" if of_position and of_action else "action" if of_action else "position"
        lines.append(f"| `{'`, `'.join(names)}` | {places} | {group} | {meaning} |")
    always = sum(name not in group_of for name in context + row)
    planes = "`, `".join(["hand", *code.WIDE]), "`, `".join(code.NARROW)
    return (
        f"There are {len(context) + len(row)} computed inputs: {len(context)} for the position "
        f"and {len(row)} for each action. With `facts=False`, {always} of them remain.\n"
        f"A row shows the planes `{planes[0]}` around its card, and `{planes[1]}` at the card "
        "itself.\n\n" + "\n".join(lines)
    )
