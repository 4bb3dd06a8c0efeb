"""The table and the replay in real JupyterLab, on loopback. All tests share one notebook."""

import re

import pytest

import rummy_agents
from rummy_env import Game, Record
from table_kit.browsers import Notebook, chromium, jupyterlab
from table_kit.gestures import next_gesture
from table_kit.leaks import leaks, sent_by_kernel

pytestmark = pytest.mark.browser

MARKUP = "<img src=x onerror='window.ran = 1'>"
POSITION = "Game.from_position('robbers', ['5C 6C 7C 8C 2H', '2C 3D'], stock='KD QS')"
REARRANGED = """import rummy_agents
game, agent = Game("robbers", seed=12), rummy_agents.make("greedy", "robbers")
for _ in range(88):
    game.step(agent.act(game.observation(), game.action_mask()))
"""
WIDE, NARROW = {"width": 1280, "height": 800}, {"width": 420, "height": 800}
PILES = {"draw": ".rt-draw", "take": ".rt-take"}


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    with chromium() as browser, jupyterlab(tmp_path_factory.mktemp("lab")) as address:
        yield Notebook(browser, address)


@pytest.fixture
def notebook(opened):
    opened.run("from rummy_env import Game, Record\nfrom rummy_training import play, replay")
    opened.frames.clear(), opened.trouble.clear()
    opened.page.set_viewport_size(WIDE)
    opened.page.emulate_media(reduced_motion="no-preference")
    yield opened
    assert opened.trouble == []


class Table:
    """One table on the page. Each gesture waits for Python's answer."""

    def __init__(self, output, number=0):
        self.root = output.locator(".rummy-table").nth(number)
        errors = output.locator("[data-mime-type='application/vnd.jupyter.stderr']")
        self.root.or_(errors).first.wait_for()
        assert errors.all_inner_texts() == []

    def settle(self):
        self.root.and_(self.root.page.locator(":not([aria-busy])")).wait_for()

    def click(self, selector):
        self.root.locator(selector).first.click()
        self.settle()

    def press(self, *keys):
        for key in keys:
            self.root.page.keyboard.press(key)
            self.settle()

    def pick(self, *cards):
        for card in cards:
            self.click(f".rt-hand [data-face='{card}'][aria-pressed=false]")

    def faces(self, selector):
        cards = self.root.locator(f"{selector} .rt-card")
        return cards.evaluate_all("cards => cards.map(card => card.dataset.face)")

    def text(self, selector=".rt-status"):
        return self.root.locator(selector).first.inner_text()

    def wait_for(self, action):
        self.root.locator(f"[data-do={action}]").wait_for()

    def is_in_sight(self, selector):
        """Whether nothing hides or cuts off the element's corners."""
        return self.root.locator(selector).first.evaluate(
            """node => {
                const { left, top, right, bottom } = node.getBoundingClientRect();
                return [[left + 5, top + 5], [right - 5, bottom - 5]].every(
                    corner => node.contains(document.elementFromPoint(...corner)));
            }"""
        )

    def at_once(self, script):
        """Gestures within one task of the page, so that Python can answer none before the last."""
        helpers = """const press = key => root.dispatchEvent(new KeyboardEvent("keydown", { key }));
            const click = (selector, detail) => root.querySelector(selector).dispatchEvent(
                new MouseEvent("click", { bubbles: true, detail }));"""
        self.root.evaluate(f"root => {{ {helpers} {script} }}")
        self.settle()


@pytest.mark.parametrize(
    ("variant", "players", "seed", "verbs"),
    [
        ("american", 4, 987654274, {"draw", "take", "meld", "add", "swap", "discard"}),
        ("robbers", 3, 987654028, {"draw", "play", "end"}),
    ],
)
def test_a_whole_game_by_clicks_shows_no_hidden_card(
    notebook, tmp_path, variant, players, seed, verbs
):
    notebook.page.emulate_media(reduced_motion="reduce")  # Each click would wait for the cards.
    names = {name: "greedy" for name in [MARKUP, "Ann", "Bo"][: players - 1]}
    options = f"players={players}, seed={seed}, inspect=['selfplay', 'random'], pace=0"
    table = Table(notebook.run(f"play({variant!r}, {names}, {options})"))
    game, agent = Game(variant, seed=seed, players=players), rummy_agents.make("greedy", variant)
    while not game.is_over:
        if game.current_player:
            game.step(agent.act(game.observation(), game.action_mask()))
            continue
        table.wait_for("hint")
        assert sorted(table.faces(".rt-hand")) == sorted(map(str, game.hand()))
        if game.turn == players:
            table.click("[data-do=hint]")
        cards, do, what, answer = next_gesture(game, agent)
        table.pick(*cards)
        table.click(PILES.get(what, f"[data-do={do}][data-what='{what}']"))
        if table.root.locator("[data-do=choose]").count():
            table.click(f"[data-do=choose][data-what='{answer}']")

    with notebook.page.expect_download() as download:
        table.click("[data-do=download]")
    download.value.save_as(tmp_path / "game.json")
    record = Record.load(tmp_path / "game.json")
    assert record == Record.of(game, names=["you", *names])
    assert {game.action_name(a).split()[0] for seat, a in game.history if seat == 0} >= verbs
    messages = list(sent_by_kernel(notebook.frames))
    assert leaks(messages, record, 0) == []
    scenes = [m["data"]["state"].get("scene") for m in messages if "state" in m.get("data", {})]
    shown = {scene["step"] for scene in scenes if scene}
    assert shown >= {step + 1 for step, (seat, _) in enumerate(game.history) if seat}

    assert f"+{game.scores.max():g}" in table.text(".rt-results")
    assert "went out" in table.text(".rt-results") and MARKUP in table.text(".rt-results")
    table.click("[data-do=replay]")
    table.click(".rt-widest button")
    assert table.root.locator(".rt-badge").count() > 0
    table.click("[data-do=return]")
    table.click("[data-do=deal]")
    table.wait_for("hint")
    assert "deal 2" in table.text(".rt-bar")
    assert table.root.locator("img").count() == 0 and notebook.page.evaluate("window.ran") is None


def test_the_check_finds_a_table_that_tells_too_much(notebook):
    code = f"""table = play({POSITION.replace("stock=", "seed=987654321, stock=")})
display(table)
seats = [table.scene["seats"][0], table.scene["seats"][1] | {{"cards": ["5C", "back"]}}]
table.scene = table.scene | {{"notice": "KD is next", "seats": seats}}
print(table.record)"""
    notebook.run(code).get_by_text("Record of").wait_for()
    game = Game.from_position("robbers", ["5C 6C 7C 8C 2H", "2C 3D"], stock="KD", seed=987654321)
    found = leaks(sent_by_kernel(notebook.frames), Record.of(game), 0)
    assert sorted(found) == ["5C of seat 1 at step 0", "KD at step 0", "the seed"]


def test_the_keyboard_plays_and_the_notebook_ignores_its_keys(notebook):
    table = Table(notebook.run(f"play({POSITION}, 'greedy', pace=60)"))
    table.root.locator(".rt-hand button").first.focus()
    table.press("e")
    assert table.text() == "Cannot end: a player who has laid nothing must draw"
    table.press("Space", "ArrowRight", "Space", "ArrowRight", "Space", "l")
    assert table.faces(".rt-melds") == ["5C", "6C", "7C"]
    table.press("u", "o", "x", "a", "b", "m")
    assert table.faces(".rt-hand") == ["2H", "5C", "6C", "7C", "8C"]
    table.press("d", "d", "u")
    assert "cannot be taken back" in table.text() and "KD" in table.faces(".rt-hand")
    table.press("e", "p", "k")
    assert table.text() == "greedy: draw"
    table.press("p", "k")
    table.wait_for("hint")
    assert notebook.page.locator(".jp-Notebook .jp-CodeCell").count() == 1


def test_a_double_click_moves_once(notebook):
    table = Table(notebook.run(f"play({POSITION})"))
    table.root.locator(".rt-draw").dblclick()
    table.settle()
    assert len(table.faces(".rt-hand")) == 6 and table.text().startswith("Your turn")


def test_quick_input_is_carried_out_in_order(notebook):
    table = Table(notebook.run(f"table = play({POSITION}, pace=60)\ntable"))
    lay = "click(`[data-face='${card}']`, 1), press('l')"
    table.at_once(f"for (const card of ['5C', '6C', '7C', '8C']) {lay}")
    assert table.faces(".rt-melds") == ["5C", "6C", "7C", "8C"]
    table.at_once("for (const count of [1, 2, 3]) click('[data-do=undo]', count)")
    assert table.faces(".rt-melds") == ["5C"]
    table = Table(notebook.run(f"{REARRANGED}replay(game)"))
    table.at_once("for (let n = 0; n < 10; n++) press('ArrowRight')")
    assert table.text(".rt-count") == "10 / 88"


def test_the_table_says_when_its_keys_work_and_takes_those_typed_over_it(notebook):
    table = Table(notebook.run(f"play({POSITION})"))
    notebook.command("notebook:enter-command-mode")
    assert table.root.get_by_text("Click the table").is_visible()
    assert table.root.locator("kbd").first.is_hidden()
    table.root.locator(".rt-bare").hover()
    table.press("d", "d")
    assert "KD" in table.faces(".rt-hand") and table.root.locator("kbd").first.is_visible()
    assert table.root.get_by_text("Click the table").is_hidden()


def test_a_rearrangement_is_marked_and_described_at_the_table_and_in_a_replay(notebook):
    table = Table(notebook.run(f"{REARRANGED}table = play(game, 'greedy')\ntable"))
    table.pick("TC")
    table.click("[data-what=play]")
    moved, told = table.root.locator(".rt-moved").count(), table.text(".rt-changes")
    assert moved == 10 and table.root.locator(".rt-melds .rt-fresh").count() == 1
    assert told.startswith("Your move frees the joker of") and table.is_in_sight(".rt-changes")
    assert table.root.locator(".rt-changes .rt-group").count() == 5 + 7  # A sixth meld only grew.
    table = Table(notebook.run("replay(table.record)"))
    table.click("[data-what=end]")
    assert (table.root.locator(".rt-moved").count(), table.text(".rt-changes")) == (moved, told)


@pytest.mark.parametrize("window", [WIDE, NARROW], ids=["wide", "narrow"])
def test_the_prompt_leads_to_a_win_and_what_opens_is_in_sight(notebook, window):
    notebook.page.set_viewport_size(window)
    hands = "['5C 6H 9D', 'KS 2H', 'KD', 'KH'], table=['5D 6D 7D', '5S 6S JK=7S']"
    game = f"Game.from_position('robbers', {hands})"
    table = Table(notebook.run("\n" * 12 + f"play({game}, {{'W' * 99: 'greedy'}})"))
    table.click("[data-what=rules]")
    assert table.is_in_sight(".rt-sheet") and "2 to 10" in table.text(".rt-rules")
    table.press("Escape", "e")
    assert table.is_in_sight(".rt-refused")
    table.pick("5C", "6H", "9D")
    assert table.text().startswith("Your turn. Lay these cards to go out.")
    table.click("[data-what=play]")
    assert table.is_in_sight(".rt-results") and table.is_in_sight(".rt-gain")
    table.press("Enter", "Space")
    assert table.root.locator(".rt-results").count() == 1


def test_a_question_is_in_sight_on_a_narrow_screen(notebook):
    notebook.page.set_viewport_size(NARROW)
    game = "Game.from_position('american', ['7S JK JK 2C', '2D', '3D', '4D'], opened=[True] * 4)"
    table = Table(notebook.run("\n" * 12 + f"play({game})"))
    table.click(".rt-draw")
    table.pick("7S", "JK", "JK")
    table.press("m")
    assert table.is_in_sight(".rt-question")
    assert table.root.locator("[data-what=meld] kbd").is_visible()


@pytest.mark.parametrize("window", [WIDE, NARROW], ids=["wide", "narrow"])
def test_a_replays_buttons_stay_under_the_pointer(notebook, window):
    notebook.page.set_viewport_size(window)
    table = Table(notebook.run(f"{REARRANGED}replay(game, 'greedy')"))
    table.click("[data-what=next]")
    place = table.root.locator("[data-what=next]").bounding_box()
    for key in ("ArrowRight", "ArrowDown", "End", "Home"):
        table.press(key)
        assert table.root.locator("[data-what=next]").bounding_box() == place


@pytest.mark.slow
def test_opponents_are_chosen_on_the_page_and_a_pause_holds_in_every_view(notebook):
    output = notebook.run(f"table = play({POSITION}, pace=60)\ndisplay(table, table)")
    table, twin = Table(output), Table(output, 1)
    table.click("[data-what=opponents]")
    table.root.locator("select").select_option("greedy")
    twin.root.locator(".rt-others").get_by_text("greedy").wait_for()
    table.click(".rt-sheet [data-do=sheet]")
    table.press("d", "e", "p")
    twin.root.locator("[data-do=pause][aria-pressed=true]").wait_for()
    code = "table._answer(table, {'do': 'tick', 'at': table.scene['at']}, [])\ntable.record.actions"
    notebook.run(code).get_by_text("('draw', 'end')").wait_for()


def test_a_cell_run_twice_two_tables_and_two_views_of_one(notebook):
    code = f"a, b = play({POSITION}, pace=0), play({POSITION})\ndisplay(a, b, a)"
    Table(notebook.run(code)).click(".rt-draw")
    output = notebook.run(code)
    first, second, twin = (Table(output, number) for number in range(3))
    assert output.locator(".rummy-table").count() == 3 and "KD" not in first.faces(".rt-hand")
    first.click(".rt-draw"), first.click("[data-what=end]")
    twin.root.get_by_text("turn 3").wait_for()
    assert "KD" in twin.faces(".rt-hand") and "KD" not in second.faces(".rt-hand")
    notebook.run("a.record.actions").get_by_text("('draw', 'end', 'draw', 'end')").wait_for()


def test_an_opponent_that_raises_leaves_a_message_and_a_way_on(notebook):
    broken = "class Broken:\n    def act(self, *seen):\n        raise KeyError('I hold 3D')"
    table = Table(notebook.run(f"{broken}\ntable = play({POSITION}, Broken, pace=0)\ntable"))
    table.click(".rt-draw"), table.click("[data-what=end]")
    table.wait_for("random")
    assert table.text().startswith("Broken raised KeyError in act") and "hold" not in table.text()
    for action in ("step", "random", "random"):
        table.click(f"[data-do={action}]")
    table.wait_for("hint")
    notebook.run("table.error").get_by_text("KeyError('I hold 3D')").wait_for()


@pytest.mark.slow
def test_a_replay_steps_by_keys_and_slider(notebook):
    moves = "for move in ['play 5C', 'play 6C', 'play 7C', 'end', 'draw']: game.step(move)"
    table = Table(notebook.run(f"game = {POSITION}\n{moves}\nreplay(game, 'selfplay', seat=0)"))
    assert table.root.locator(".rt-hand .rt-badge").count() == 5
    table.root.locator("[data-do=go]").first.focus()
    table.press("ArrowDown", "ArrowLeft")
    assert table.text(".rt-count") == "3 / 5" and table.faces(".rt-melds") == ["5C", "6C", "7C"]
    table.root.locator("input").fill("5")
    table.root.get_by_text("5 / 5").wait_for()
    assert table.root.locator(".rt-badge, .rt-others [data-face]").count() == 0
    assert "selfplay" in table.text(".rt-inside")


@pytest.mark.slow
@pytest.mark.parametrize(
    "game",
    [
        "Game('american', players=8, seed=1)",
        "Game.from_position('robbers', [list(range(40)), 'KS'], table=[list(range(13))])",
    ],
)
def test_nothing_sticks_out_or_hides_a_card_at_a_narrow_width(notebook, game):
    table = Table(notebook.run(f"play({game}, {{'W' * 99: 'greedy'}}, inspect='random')"))
    table.root.evaluate("root => root.style.width = '320px'")
    faults = table.root.evaluate(
        """root => {
            const box = node => node.getBoundingClientRect(), { left, right } = box(root);
            const out = [...root.querySelectorAll("*")].filter(
                node => box(node).width && (box(node).left < left || box(node).right > right));
            const hand = [...root.querySelectorAll(".rt-hand .rt-card")].map(box);
            const covered = hand.filter((a, n) => hand.slice(0, n).some(
                b => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom));
            return [out.map(node => node.className), covered.length, hand.length > 0];
        }"""
    )
    assert faults == [[], 0, True]


@pytest.mark.slow
def test_the_table_follows_a_dark_theme(notebook):
    table = Table(notebook.run(f"play({POSITION})"))
    paper = "root => +getComputedStyle(root).backgroundColor.match(/\\d+/)[0]"
    assert table.root.evaluate(paper) > 200
    notebook.command("apputils:change-theme", theme="JupyterLab Dark")
    notebook.page.wait_for_selector("body[data-jp-theme-light=false]", state="attached")
    assert table.root.evaluate(paper) < 50


def test_after_a_restart_of_the_kernel_the_table_says_so(notebook):
    table = Table(notebook.run(f"play({POSITION})"))
    notebook.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    table.root.locator(".rt-draw").click()
    table.root.get_by_text("run the cell again").wait_for()
    assert "Your turn" not in table.text()


def test_a_review_leads_to_practice_and_back_to_the_real_game(notebook, tmp_path):
    code = """hands = ["7S 8S 9S", "2C"]
game = Game.from_position("robbers", hands, stock="3D 4D", has_drawn=True)
for action in ("end", "draw", "end", "play 7S", "play 8S", "play 9S"):
    game.step(action)
play(Record.of(game, names=["you", "greedy"]))"""
    table = Table(notebook.run("\n" * 12 + code))
    table.click("[data-do=review]")
    table.wait_for("retry")
    assert "Won by you." in table.text(".rt-review") and "1 clear" in table.text(".rt-review")
    assert table.root.locator(".rt-drop").count() == 1
    assert table.is_in_sight(".rt-footer [data-do=return]")
    table.press("Escape", "v")
    table.click("[data-do=retry]")
    table.pick("7S", "8S", "9S")
    assert table.text(".rt-practice") == "practice"
    table.click("[data-what=play]")
    assert table.text().startswith("Practice:") and "do not count" in table.text(".rt-results")
    practice = downloaded(notebook, table, tmp_path)
    table.click("[data-do=real]")
    real = downloaded(notebook, table, tmp_path)
    assert (practice.name, len(Record.load(practice).actions)) == ("robbers-practice-1.json", 3)
    assert (real.name, len(Record.load(real).actions)) == ("robbers-1.json", 6)
    assert table.root.locator(".rt-practice").count() == 0


def downloaded(notebook, table, folder):
    with notebook.page.expect_download() as download:
        table.click("[data-do=download]")
    download.value.save_as(folder / download.value.suggested_filename)
    return folder / download.value.suggested_filename


def test_guesses_are_fresh_in_anothers_turn_and_know_the_table(notebook):
    hands = "['8S 2C 2D', 'KH', '3D 9C', '4D 9C'], table=['5S 6S 7S'], stock='KC QC JD 5D'"
    table = Table(notebook.run(f"play(Game.from_position('american', {hands}), pace=60)"))
    table.click("[data-do=guess]")
    first = table.text(".rt-guesses")
    wanted = table.root.locator(".rt-guess").first.locator(".rt-row").last.inner_text()
    assert re.findall(r"(\d)♠", wanted) == ["8", "4"] and wanted.count("100%") == 2
    table.press("g", "d")
    table.pick("2C")
    table.press("x", "p", "k", "k", "g")
    assert "Your turn" not in table.text() and table.text(".rt-guesses") != first


def test_adding_before_the_opening_is_refused_by_its_own_rule(notebook):
    hands = "['8S KC KD KH QC QD QH 2C', '2D', '3D', '4D'], table=['5S 6S 7S'], stock='9D'"
    game = f"Game.from_position('american', {hands}, opened=[False, True, True, True])"
    table = Table(notebook.run(f"play({game})"))
    table.click(".rt-draw")
    table.pick("8S")
    table.click(".rt-meld")
    assert "only after opening" in table.text() and "reach" not in table.text()


def test_a_saved_game_resumes_from_its_file_with_its_opponents_and_its_undo(notebook):
    table = Table(notebook.run(f"play({POSITION}, 'greedy')"))
    table.pick("5C")
    table.press("l")
    table.click("[data-do=save]")
    table = Table(notebook.run(f"play({table.text('.rt-status code')!r})"))
    assert table.text(".rt-others .rt-who b") == "greedy" and "or undo" in table.text()
    table.click("[data-do=undo]")
    assert len(table.faces(".rt-hand")) == 5 and table.text().startswith("Your turn")
