"""The HTML replay, in a real browser."""

import pytest

from rummy_env import Game, Record
from rummy_env.render import to_html, to_svg
from table_kit.browsers import chromium

pytestmark = pytest.mark.browser

NAMES = [
    "</script><script>window.ran = 1",
    "<img src=x onerror='window.ran = 1'>",
    "$data",
    "W" * 99,
]


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page from a file, and afterwards checks that it fetched nothing and never failed."""
    page, path, trouble = browser.new_page(offline=True), tmp_path / "replay.html", []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda sent: sent.url == path.as_uri() or trouble.append(sent.url))

    def open_page(html):
        path.write_text(html, encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield open_page
    page.close()
    assert trouble == []


def shows(page, game):
    return page.evaluate(
        """svg => {
            const expected = document.createElement("div");
            expected.innerHTML = svg;
            const cards = document.querySelector(".cards");
            const visible = [...cards.querySelectorAll("use")].every(c => c.getBBox().width > 0);
            return visible && cards.isEqualNode(expected.querySelector(".cards"));
        }""",
        to_svg(game),
    )


def test_buttons_keys_slider_and_log_step_through_the_game(visit, played):
    record = Record.of(played("robbers", 40))
    games = [game.clone() for game in record.steps()]
    second_turn, third_turn = (next(i for i, g in enumerate(games) if g.turn == t) for t in (1, 2))
    page = visit(to_html(record))
    assert shows(page, games[0]) and not shows(page, games[1])
    assert page.is_disabled("#previous")
    for act, argument, step in [
        (page.click, "#next", 1),
        (page.click, "#last", 40),
        (page.click, "#previous", 39),
        (page.click, "#first", 0),
        (page.click, "#next-turn", second_turn),
        (page.keyboard.press, "ArrowDown", third_turn),
        (page.click, "#previous-turn", second_turn),
        (page.keyboard.press, "ArrowRight", second_turn + 1),
        (page.locator("#slider").fill, "25", 25),
        (page.keyboard.press, "ArrowLeft", 24),
        (page.click, "#log button >> nth=36", 37),
    ]:
        act(argument)
        assert page.inner_text("#count") == f"{step} / 40"
        assert shows(page, games[step])
    assert page.inner_text("[aria-current]") == record.actions[36]
    page.click("#play")
    page.wait_for_selector("#next:disabled")
    assert page.inner_text("#play") == "Play" and shows(page, games[40])


def test_names_stay_text_and_no_text_is_cut_off_or_overlaps(visit, played):
    page = visit(to_html(Record.of(played("american", 150, players=8), names=NAMES * 2)))
    page.click("#last")
    assert page.evaluate("window.ran") is None
    assert page.inner_text("#log li div").startswith("</script><script>")
    boxes = page.eval_on_selector_all(
        ".cards > text",
        "texts => texts.map(t => t.getBBox()).map(b => [b.x, b.y, b.x + b.width, b.y + b.height])",
    )
    assert len(boxes) == 20
    for number, (left, top, right, bottom) in enumerate(boxes):
        assert left >= 0 and top >= 0 and right <= 1024 and bottom <= 672
        for other in boxes[:number]:
            assert right <= other[0] or other[2] <= left or bottom <= other[1] or other[3] <= top


def test_probabilities_show_only_on_the_viewers_turns(visit, played):
    record = Record.of(played("american", 6))
    page = visit(to_html(record, 0, policy=lambda _, mask: mask / mask.sum(), policy_name=NAMES[1]))
    assert "draw 50%" in page.text_content(".cards")
    page.click("#next-turn")
    assert "%" not in page.text_content(".cards")
    assert f"that {NAMES[1]} would use" in page.inner_text("#legend")


def test_a_rearrangement_is_marked_and_described(visit):
    game = Game.from_position("robbers", ["7C 2D", "3H"], table=["5C 6C 7C 8C 9C"])
    game.step("play 7C")
    page = visit(to_html(Record.of(game)))
    assert page.inner_text("#change") == ""
    page.click("#next")
    assert page.inner_text("#change").startswith("This turn breaks up [5C 6C 7C 8C 9C]; makes [")
    assert shows(page, game) and page.locator(".cards [href$=moved]").count() == 2


def test_without_its_script_the_page_says_how_to_allow_it(browser, visit):
    html = to_html(Record("robbers", {}, 0, []))
    assert visit(html).is_hidden("#inert")
    with browser.new_page(java_script_enabled=False, offline=True) as page:
        page.set_content(html)
        assert page.is_visible("text=Trust HTML") and page.is_hidden("nav")


def test_a_record_without_actions_opens(visit):
    assert visit(to_html(Record("robbers", {}, 0, []))).inner_text("#count") == "0 / 0"
