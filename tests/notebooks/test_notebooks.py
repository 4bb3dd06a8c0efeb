"""Each notebook runs at a tiny size, with its exercises blank, solved and answered wrongly."""

import re

import pytest

from rummy_training.course import check

nbformat = pytest.importorskip("nbformat")
pytest.importorskip("nbclient")

from refresh import FOLDER, execute  # noqa: E402

TINY = {
    "1_games": "GAMES = 8",
    "2_your_own_agent": "GAMES = 8",
    "3_ppo": "STEPS, ROLLOUT, GAMES = 512, 2, 40",
    "5_memory": "DEALS, GAMES = 16, 8",
    "6_search": "DEALS, GUESSES, GAMES = 40, 2, 4",
    "7_evaluation": "SEEDS, STEPS, ENVS, GAMES, DEALS = 2, 1024, 32, 8, 3",
    "8_hoarding": "GAMES = 16",
}
# For each exercise: a part of its solution, a mistake in its place, and words of the reply.
MISTAKES = {
    "1_games": [
        [
            ('"take"', '"draw"', "The engine says: cannot meld"),
            (', "discard KD"', "", "still hold KD"),
        ],
        [("[11,", "[1,", "AD 5H costs 16, not 6"), ("@ points", "* points", "shape (5, 53)")],
    ],
    "2_your_own_agent": [
        [
            ("[:, 0] == 1", "[:, 1] == 1", "have not opened"),
            ("super().wants_discard(seen) | ", "", "two friends"),
        ]
    ],
    "3_ppo": [
        [
            ("ahead[seats[step]] = values[step]", "ahead = [values[step]] * 3", "other seats'"),
            ("list(rewards)", "[0, rewards[1], 0]", "must still see its loss"),
        ],
        [("reshape(-1, 4, 13)", "reshape(-1, 1, 52)", "ace of its own suit")],
    ],
    "5_memory": [
        [
            ("context.key.tolist()", "range(len(observation))", "another order"),
            ("self.pages.setdefault(key, hand.copy())", "hand", "ten cards dealt"),
        ]
    ],
    "6_search": [
        [
            ("behind.std", "scores.std", "luck cancels"),
            ("<=", "<", "leader must stay"),
            (" / np.sqrt(len(scores))", "", "root of the guesses"),
        ]
    ],
    "7_evaluation": [
        [("4 * ", "", "number of deals"), (" + 0.84", "", "power of 50%")],
        [
            ("choosing.mean", "scores.mean", "helped to choose"),
            ("choosing.mean(axis=0).argmax()", "0", "now worth 50"),
        ],
    ],
    "8_hoarding": [[("> self", ">= self", "exactly"), ("held, laid)", "laid, held)", "not play")]],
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


@every_notebook
@pytest.mark.slow
def test_a_notebook_runs_and_its_checks_tell_right_answers_from_wrong(name, tmp_path):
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

    execute(notebook, tmp_path)
    assert count_pictures(own) == stored > 0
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
