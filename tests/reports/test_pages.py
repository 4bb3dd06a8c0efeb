import base64
import re
import shutil
from xml.etree import ElementTree

import pytest

from reports_kit.made_up import RPS, round_robin_of
from rummy_training import tournament

LABELS = [
    "<script>",
    "<script>alert(1)</script>",
    "=1+1",
    '"><img src=x onerror=alert(2)>',
    "$\\frac{$ {{ 7*7 }}",
    "麻雀",
]
QUIET_CHROMIUM = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    results = tournament(
        dict.fromkeys(LABELS, "random"),
        "robbers",
        games=8,
        round_robin=True,
        players=2,
        max_rounds=2,
        workers=1,
    )
    return results.to_html(tmp_path_factory.mktemp("report") / "report.html")


def test_labels_stay_text_in_the_page_and_in_its_plots(report):
    page = report.read_text(encoding="utf-8")
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    plot = base64.b64decode(re.search(r"base64,([^\"]+)", page)[1])
    shown = "".join("".join(ElementTree.fromstring(plot).itertext()).split())  # long ones wrap
    assert all(label.replace(" ", "") in shown for label in LABELS)


@pytest.mark.browser
def test_a_browser_shows_the_report_and_fetches_and_runs_nothing(report):
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium, args=QUIET_CHROMIUM).new_page()
        events = []
        page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda message: events.append(message.text))
        page.on("request", lambda request: events.append(request.url))
        page.goto(report.as_uri())
        for table in ("standings", "pairing-wins", "pairing-scores", "head-to-head", "play"):
            rows = page.locator(f"#{table} tbody th").all_inner_texts()
            assert {row.partition(" ")[2] for row in rows} == set(LABELS)
        assert set(page.locator("#identities tbody th").all_inner_texts()) == set(LABELS)
        assert "--round-robin" in page.locator("pre").inner_text()
        assert page.evaluate("[...document.images].map(x => x.naturalWidth > 300)") == [True] * 5
        assert page.locator("script").count() == 0
        assert [event for event in events if not event.startswith("data:")] == [report.as_uri()]
        page.set_viewport_size({"width": 420, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == 420
        wins = page.locator("#standings tbody td").nth(1).bounding_box()
        assert wins["x"] + wins["width"] < 420
        cycle = round_robin_of(RPS, 100, labels=tuple(LABELS[:3]))
        page.goto(cycle.to_html(report.with_name("cycle.html")).as_uri())
        assert page.locator(".warning").first.inner_text().startswith("A cycle: <script> beats")
        assert page.locator("script").count() == 0
