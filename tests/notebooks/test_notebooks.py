"""Each notebook runs at a tiny size, with its exercises blank, solved and answered wrongly."""

import re

import pytest

from rummy_training.course import check

nbformat = pytest.importorskip("nbformat")
pytest.importorskip("nbclient")

from refresh import FOLDER, execute, new_kernel  # noqa: E402

TINY = {
    "1_games": "GAMES = 8",
    "2_your_own_agent": "GAMES = 8",
    "3_ppo": "STEPS, ROLLOUT, GAMES = 512, 2, 40",
    "4_your_own_algorithm": "ROLLOUT, UPDATES, GAMES, TURNS = 1024, 1, 40, 2",
    "5_memory": "DEALS, GAMES = 16, 8",
    "6_search": "DEALS, SAMPLES = 40, 32",
    "7_evaluation": "SEEDS, STEPS, ENVS, GAMES, DEALS = 2, 1024, 32, 64, 3",
    "8_hoarding": "GAMES = 16",
}
# For each exercise: a part of its solution, a mistake in its place, and words of the reply.
MISTAKES = {
    "1_games": [
        [
            ('"take"', '"draw"', "The engine says: cannot meld"),
            (', "discard KD"', "", "still hold KD"),
            ('"take"', '"draw", "discard 9C", "take"', "another player's move"),
            ('"take", ', "", "The engine says: cannot meld"),
        ],
        [
            ("[11,", "[1,", "AC costs 11, not 1"),
            ("10, 10, 10, 10", "10, 11, 12, 13", "JC costs 10, not 11"),
            ("6, 7, 8", "5, 5, 5", "6C costs 6, not 5"),
            ("[20]", "[0]", "JK costs 20, not 0"),
            ("[20])", "[20], np.int8)", "costs 128, not -128"),
            (" @ points", ".clip(0, 1) @ points", "7S 7S costs 14, not 7"),
            ("@ points", "* points", "58 numbers, not (58, 53)"),
        ],
    ],
    "2_your_own_agent": [
        [
            ("any(axis=1)", "any()", "draw when QD fits nothing"),
            ("[:, 0] == 1", "[:, 1] == 1", "have not opened"),
            ("[:, 0] == 1", "[0, 0] == 1", "have not opened"),
            ("super().wants_discard(seen) | ", "", "two friends"),
            ("| (fits", "& (fits", "take when 8S fits"),
            ("[:, 0] == 1", '[range(len(seen)), seen["seat"]] == 1', "in a real game"),
            ("[:, 0] == 1", "[:, :4].all(axis=1)", "in a real game"),
            ("super().wants", "Sociable(2).wants", "in a real game"),
            ('seen["addable"]', 'seen["addable"][0]', "in a real game"),
            ("| (fits", "^ (fits", "in a real game"),
        ]
    ],
    "3_ppo": [
        [
            ("ahead[seats[step]] = values[step]", "ahead = [values[step]] * 3", "other seats'"),
            ("list(rewards)", "[0, rewards[1], 0]", "must still see its loss"),
            ("= ahead[seats[step]] -", "= rewards[seats[step]] -", "decides again at once"),
            (" - values[step]", "", "decides again at once"),
        ],
        [
            ("reshape(-1, 4, 13)", "reshape(-1, 1, 52)", "ace of its own suit"),
            ("roll(-1, 2)", "roll(1, 2)", "4C and 6C"),
            ("(-1, 4, 13)", "(-1, 13, 4)", "4C and 6C"),
            ("unseen.reshape", "unseen.clamp(max=1).reshape", "4C and 6C"),
            (".flatten(1)", "", "shape should be (8, 52)"),
        ],
    ],
    "4_your_own_algorithm": [
        [
            ("- 0.5 *", "+ 0.5 *", "half of the penalty"),
            ("0.5 * ", "", "half of the penalty"),
            ("ratio * advantage", "clipped(ratio, advantage)", "no clipping"),
            ("- ratio + 1)", "- ratio + 1).mean()", "objective is the advantage"),
            ("ratio * advantage", "ratio.detach() * advantage", "Do not detach"),
        ]
    ],
    "5_memory": [
        [
            ("context.key.tolist()", "range(len(observation))", "another order"),
            ("self.pages.setdefault(key, hand.copy())", "hand", "ten cards dealt"),
            ("hand.copy()", "hand", "keep a copy"),
            ("setdefault(key,", "setdefault(0,", "its own dealt hand"),
        ]
    ],
    "6_search": [
        [
            ("2 * behind", "behind", "only 1.8 standard errors"),
            ("2 * behind", "3 * behind", "2.2 standard errors"),
            ("behind.std", "scores.std", "luck cancels"),
            ("<=", "<", "leader must stay"),
            (" / np.sqrt(len(scores))", "", "root of the guesses"),
            ("scores.mean(axis=0).argmax()", "0", "Any column"),
        ]
    ],
    "7_evaluation": [
        [
            ("4 * ", "", "number of deals"),
            (" + 0.84", "", "power of 50%"),
            (" ** 2", "", "sqrt(deals)"),
            ("spread / effect", "100 / 5", "about 784 games"),
        ],
        [
            ("choosing.mean", "scores.mean", "helped to choose"),
            ("return reporting", "return scores", "helped to choose"),
            ("choosing.mean(axis=0).argmax()", "0", "now worth 50"),
            ("choosing, reporting =", "reporting, choosing =", "30 on the second"),
        ],
    ],
    "8_hoarding": [
        [
            ("> self", ">= self", "exactly"),
            ("held, laid)", "laid, held)", "not play"),
            ('["stock_size"]', '["stock_size"][0]', "each row apart"),
            ('"heuristic", "robbers"', '"greedy", "robbers"', "not play"),
        ]
    ],
}
NAMES = sorted(path.stem for path in FOLDER.glob("*.ipynb"))
every_notebook = pytest.mark.parametrize("name", NAMES)


def read(name):
    return nbformat.read(FOLDER / f"{name}.ipynb", as_version=4)


def tagged(notebook, tag):
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", [])]


def outputs_of(cells):
    return [output for cell in cells for output in cell.get("outputs", [])]


def count_pictures(cells):
    kinds = [kind for output in outputs_of(cells) for kind in output.get("data", {})]
    return sum(kind.startswith("image/") for kind in kinds)


def verdict(cell):
    return "".join(output.text for output in cell.outputs).splitlines()[-1]


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    """One for all notebooks, since imports and loading compiled code take most of their time."""
    with new_kernel(tmp_path_factory.mktemp("course")) as running:
        yield running


@every_notebook
@pytest.mark.slow
def test_a_notebook_runs_and_its_checks_tell_right_answers_from_wrong(name, kernel):
    notebook = read(name)
    own, stored = list(notebook.cells), count_pictures(notebook.cells)
    (sizes,), checks = tagged(notebook, "sizes"), tagged(notebook, "check")
    assert sizes.source.split(" = ")[0] == TINY[name].split(" = ")[0]
    sizes.source = TINY[name]
    replies = [(cell, "Not solved yet", "") for cell in checks]
    exercises = zip(checks, tagged(notebook, "solution"), MISTAKES[name], strict=True)
    for checking, shown, mistakes in exercises:
        solution = re.search(r"```python\n(.*)```", shown.source, re.DOTALL)[1]
        answers = [(solution, "Right!", "")]
        answers += [(solution.replace(a, b), "Not right yet", why) for a, b, why in mistakes]
        for answer, *reply in answers:
            notebook.cells.append(nbformat.v4.new_code_cell(f"{answer}\n{checking.source}"))
            replies.append((notebook.cells[-1], *reply))

    notebook.cells.insert(0, nbformat.v4.new_code_cell("%reset -f"))  # Each must stand alone.
    execute(notebook, kernel)
    assert count_pictures(own) == stored
    for cell, start, why in replies:
        assert verdict(cell).startswith(start) and why in verdict(cell), cell.source


@every_notebook
def test_a_notebook_is_stored_small_and_tidy_from_one_run(name):
    notebook = read(name)
    counts = [cell.execution_count for cell in notebook.cells if cell.cell_type == "code"]
    assert counts == list(range(1, len(counts) + 1))
    assert (FOLDER / f"{name}.ipynb").stat().st_size < 300_000
    assert 1 <= len(tagged(notebook, "exercise")) == len(tagged(notebook, "check")) <= 2
    assert all(verdict(cell).startswith("Not solved yet") for cell in tagged(notebook, "check"))
    for output in outputs_of(notebook.cells):
        assert output.output_type != "error" and output.get("name") != "stderr"
        assert "image/svg+xml" not in output.get("data", {}), "JupyterLab hides untrusted SVG"
        text = output.get("text") or output.data["text/plain"]
        assert not re.search(r"(^|[\s'\"])/\w+/", text), "an absolute path"
    for cell in notebook.cells:
        for link in re.findall(r"\]\(([\w./]+)", cell.source) * (cell.cell_type == "markdown"):
            assert (FOLDER / link).exists()


def test_the_course_lists_every_notebook_in_order():
    assert re.findall(r"\]\((\w+)\.ipynb\)", (FOLDER / "README.md").read_text("utf-8")) == NAMES


def test_a_check_lets_an_error_in_an_answer_keep_its_traceback():
    with pytest.raises(ZeroDivisionError), check():
        print(1 / 0)
