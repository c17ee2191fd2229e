"""The report, opened in Chromium."""

import json
import os
import shutil
from pathlib import Path

import pytest

import capscore
from capscore.analysis import pictures
from corpora import generate

pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
BASELINE, OURS, REFERENCES = (
    json.loads((EXAMPLES / f"{name}.json").read_text("utf-8"))
    for name in ("baseline", "candidates", "references")
)
ALL = "bleu,meteor,rouge-l,cider,spice"
PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30"/>'
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("chromium is not on PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def opened(browser, tmp_path):
    """Writes and opens a report. Afterwards, it must not have complained or left its folder."""
    page, faults = browser.new_page(offline=True), []
    allowed = (tmp_path.as_uri(), "data:")
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("request", lambda sent: sent.url.startswith(allowed) or faults.append(sent.url))

    def open_report(systems, references=REFERENCES, metrics=ALL, **options):
        path = tmp_path / "report.html"
        comparison = capscore.report(systems, references, metrics, output=path, **options)
        page.goto(path.as_uri())
        return page, comparison

    yield open_report
    page.close()
    assert faults == []


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def open_item(page, item):
    page.locator("#items td.id").get_by_text(item, exact=True).click()
    page.wait_for_selector("dialog[open]")


def test_scores_search_sort_and_explanation(opened):
    page, comparison = opened({"baseline": BASELINE, "ours": OURS})
    cider = comparison["ours"]["CIDEr"]
    row = page.locator("#scores tr", has_text="CIDEr").text_content()
    assert f"{100 * cider.score:.1f} {100 * cider.low:.1f} to {100 * cider.high:.1f}" in row
    assert f"{cider.p:.3f}{cider.p_adjusted:.3f}" in row
    assert page.locator("#category-chart .bar").count() == 12
    assert texts(page, "#items td.id") == list(REFERENCES)

    page.fill("#search", "YELLOW bus")
    assert texts(page, "#items td.id") == ["tram"]
    page.fill("#search", "zebra")
    assert texts(page, "#items td.id") == []
    page.fill("#search", "")

    page.locator("select.metric").last.select_option("METEOR")
    before, after = (result.per_item["METEOR"] for result in comparison.results.values())
    by_gain = [item for _, item in sorted(zip(after - before, REFERENCES, strict=True))]
    page.get_by_role("button", name="Difference").click()
    assert texts(page, "#items td.id") == by_gain[::-1]
    page.get_by_role("button", name="Difference").click()
    assert texts(page, "#items td.id") == by_gain
    assert page.locator(".extreme").first.get_attribute("title") == by_gain[-1]
    page.get_by_role("button", name="Item", exact=True).click()
    assert texts(page, "#items td.id") == sorted(REFERENCES)

    open_item(page, "cat")
    explanation = capscore.explain(OURS["cat"], REFERENCES, ALL, item="cat")
    ours = page.locator(".sides > :last-child")
    assert texts(page, ".scene li") == REFERENCES["cat"]
    assert f"CIDEr {100 * explanation.scores['CIDEr']:.1f}" in texts(ours, "h3")
    shares = sum(map(float, texts(ours, ".share .number")))
    assert shares == pytest.approx(100 * explanation.scores["CIDEr"], abs=0.5)
    graph = ours.get_by_label("Scene graph").first
    assert "cat" in texts(graph, ".object.matched")
    assert "black" in texts(graph, ".attribute text")
    page.keyboard.press("Escape")
    assert not page.locator("dialog").is_visible()


def test_markup_in_captions_ids_and_names_stays_text(opened, tmp_path):
    markup = [
        "</script><script>document.title='changed'</script>",
        "<!--<script>",
        "\"'><img src=x onerror=document.title='changed'>",
        "</noscript></title></style> $data ${1} \u2028 &amp;",
    ]
    captions = {text: text for text in markup}
    name = "it's & co" if os.name == "nt" else '<script>"it\'s"'
    (tmp_path / f"{name}.json").write_text(json.dumps(captions), "utf-8")
    references = {text: [text, "a dog"] for text in markup}

    page, _ = opened(tmp_path / f"{name}.json", references, "bleu")
    assert (page.title(), page.text_content("h1")) == (f"{name} · capscore", name)

    page, _ = opened(dict.fromkeys(markup, captions), references, tokenizer="whitespace")
    assert texts(page, "#items td.id") == markup
    assert texts(page, "#items tr:nth-child(3) .caption") == [markup[2]] * 2
    assert texts(page, "#scores th.estimate")[:-1] == markup
    page.locator("select.system").select_option(index=2)
    for row, text in enumerate(markup):
        page.locator("#items tbody tr").nth(row).click()
        page.wait_for_selector("dialog[open]")
        assert texts(page, ".said p") == [text, text]
        assert texts(page, ".said h3") == [markup[0], markup[3]]
        assert (page.locator("script").count(), page.locator("img").count()) == (3, 0)
        page.get_by_role("button", name="Close").click()
    assert page.title().endswith("· capscore")


def test_one_empty_caption_under_every_kind_of_metric(opened):
    page, _ = opened({"mute": {"a": ""}}, {"a": ["a dog"]}, f"{ALL},rouge-2,spider")
    assert not page.locator("#extremes").is_visible()
    open_item(page, "a")
    assert page.locator(".part").count() == 7
    assert not any(word in page.inner_text("body") for word in ("NaN", "undefined", "null"))


def test_later_pages_open_their_own_explanations(opened):
    candidates, references = generate(130)
    page, _ = opened([candidates], references, "rouge-l", resamples=100)
    for _ in range(5):
        page.click("#next")
    assert texts(page, "#items td.id") == [str(item) for item in range(125, 130)]
    assert page.is_disabled("#next")
    open_item(page, "127")
    shown = [text.split() for text in texts(page, ".line > div")]
    assert shown == [" ".join(words).split() for words in capscore.tokenize(references[127])]


@pytest.mark.parametrize("room", [0, pictures.EMBEDDED_BYTES])
def test_pictures_are_shown_linked_or_embedded(opened, tmp_path, monkeypatch, room):
    monkeypatch.setattr(pictures, "EMBEDDED_BYTES", room)
    folder = tmp_path / "my #1 pictures"
    folder.mkdir()
    (folder / "cat.svg").write_text(PICTURE)
    page, _ = opened({"ours": OURS}, metrics="bleu", images=folder)
    open_item(page, "cat")
    picture = page.locator(".scene img")
    assert picture.evaluate("image => image.decode().then(() => image.naturalWidth)") == 40
    assert picture.get_attribute("src").startswith("data:") == bool(room)


def test_a_phone_needs_no_sideways_scrolling(opened):
    page, _ = opened({"a_long_name_" * 6: BASELINE, "ours": OURS}, metrics="bleu,cider")
    page.set_viewport_size({"width": 360, "height": 700})
    page.reload()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
