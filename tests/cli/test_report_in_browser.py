"""The report, opened in Chromium."""

import json
import math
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
THREE = {"old": BASELINE, "new": OURS, "mute": dict.fromkeys(OURS, "A picture.")}
GROUPS = {item: ("near", "far")[place % 2] for place, item in enumerate(REFERENCES)}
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
    wait_for_item(page, item)


def wait_for_item(page, item):
    page.locator("dialog[open]").get_by_text(f"Item {item}", exact=True).wait_for()


def in_view(locator):
    """Whether all of an element is within the window, and nothing covers its middle."""
    return locator.evaluate("""element => {
        const { left, right, top, bottom } = element.getBoundingClientRect();
        const middle = document.elementFromPoint((left + right) / 2, (top + bottom) / 2);
        return left >= 0 && right <= innerWidth && top >= 0 && bottom <= innerHeight &&
            element.contains(middle);
    }""")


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

    page.select_option("select.metric", "METEOR")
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

    systems = dict.fromkeys(markup, captions)
    page, _ = opened(systems, references, by=captions, tokenizer="whitespace")
    assert texts(page, "#items td.id") == markup
    assert texts(page, "#items tr:nth-child(3) .caption") == [markup[2]] * 2
    assert texts(page, "#systems tbody th") == [f"{markup[0]} baseline", *markup[1:]]
    assert texts(page, "select.group option")[1:] == sorted(markup)
    page.locator("select.system").select_option(index=2)
    for row, text in enumerate(markup):
        page.locator("#items tbody tr").nth(row).click()
        page.wait_for_selector("dialog[open]")
        page.reload()
        page.wait_for_selector("dialog[open]")
        assert texts(page, ".said p") == [text, text]
        assert texts(page, ".said h3") == [f"{markup[0]} baseline", markup[3]]
        assert (page.locator("script").count(), page.locator("img").count()) == (3, 0)
        page.get_by_role("button", name="Close").click()
        page.wait_for_url(lambda url: "item=" not in url)
    assert page.title().endswith("· capscore")


def test_one_empty_caption_under_every_kind_of_metric(opened):
    page, _ = opened({"mute": {"a": ""}}, {"a": ["a dog"]}, f"{ALL},rouge-2,spider")
    assert not page.locator("#extremes").is_visible()
    open_item(page, "a")
    assert page.locator(".part").count() == 7
    remarks = page.inner_text("#remarks")
    assert "CIDEr is undefined for a single item" in remarks
    shown = page.inner_text("body").replace(remarks, "")
    assert not any(word in shown for word in ("NaN", "undefined", "null"))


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


def test_the_address_holds_what_was_chosen(opened):
    page, _ = opened(THREE, metrics="meteor,cider", by=GROUPS)

    def state():
        menus = [page.input_value(one) for one in (".system", ".metric", ".group", "#search")]
        return menus, texts(page, "#items tr"), texts(page, "h2")[:-1], texts(page, "#scores tr")

    first = state()
    page.select_option("select.metric", "METEOR")
    second = state()
    page.select_option("select.system", "mute")
    page.select_option("select.group", "far")
    page.fill("#search", "woman")
    page.get_by_role("button", name="Difference").click()
    last = state()
    assert last[0] == ["mute", "METEOR", "far", "woman"]
    open_item(page, "baker")
    link = page.url
    for arrive in page.reload, lambda: (page.goto("data:,"), page.goto(link)):
        arrive()
        wait_for_item(page, "baker")
        assert state() == last
    page.go_back()
    page.wait_for_selector("dialog", state="hidden")
    assert state() == last

    page.goto(link.partition("#")[0])
    page.select_option("select.metric", "METEOR")
    page.go_back()
    assert state() == first
    page.go_forward()
    assert state() == second
    page.goto("data:,")
    page.go_back()
    assert state() == second
    page.goto(link.partition("#")[0] + "#metric=x&system=x&item=x&page=99&sort=x&group=x")
    assert state() == first


def test_the_difference_and_p_are_readable_at_every_width(opened):
    systems = {f"a_long_name_{n}" * 4: own for n, own in enumerate([*THREE.values()] * 2)}
    page, _ = opened(systems, metrics="bleu,cider", by=GROUPS)
    page.select_option("select.system", index=1)
    row = page.locator("#scores tbody tr").last
    assert texts(row, ".p")[0] == "<0.001"
    for width in 360, 420, 519, 521, 721, 768, 1001, 1151, 1400:
        page.set_viewport_size({"width": width, "height": 900})
        row.scroll_into_view_if_needed()
        page.wait_for_function(f"document.documentElement.scrollWidth === {width}", timeout=5000)
        for cell in [row.locator(".estimate b").last, *row.locator(".p").all()]:
            assert in_view(cell), width
            lines = """element => {
                const range = new Range();
                range.selectNodeContents(element);
                return range.getClientRects().length;
            }"""
            assert cell.evaluate(lines) == 1, width


def test_charts_verdict_and_headings_follow_the_choice(opened):
    page, _ = opened(THREE, metrics="cider,spice")
    assert page.text_content("#verdict").startswith("new is ahead of old on CIDEr")
    page.select_option("select.system", "mute")
    page.select_option("select.metric", "SPICE")
    assert page.text_content("#verdict").startswith("mute is behind old on CIDEr")
    for chart in "#score-chart", "#length-chart", "#category-chart":
        legend = page.text_content(f"{chart} .legend")
        assert ("old baseline" in legend, "mute" in legend, "new" in legend) == (True, True, False)
    headings = {"SPICE of the items", "Where SPICE differs most", "Items and their SPICE"}
    assert headings <= set(texts(page, "h2"))
    assert texts(page, "#scores th.estimate") == ["old baseline", "mute", "Difference"]


def test_search_finds_whole_words_and_marks_them(opened):
    captions = {
        "a": "A Cat's toy",
        "b": "a dog catching a bobcat",
        "c": "一只猫在睡觉",
        "d": "c++ (café)",
    }
    references = {item: ["a pet"] for item in captions} | {"d": ["a pet", "the cat, asleep"]}
    page, _ = opened({"ours": captions}, references, "bleu")
    for query, items, hits in [
        ("cat", ["a", "d"], ["Cat", "cat"]),
        ("猫", ["c"], ["猫"]),
        ("c++ (café)", ["d"], ["c++", "(café)"]),
        ("caf", [], []),
    ]:
        page.fill("#search", query)
        assert (texts(page, "#items td.id"), texts(page, "#items mark")) == (items, hits)


def test_scores_that_differ_only_by_smoothing_tie(opened):
    systems = {"old": ["a x b y c", "a x", "x y z w"], "new": ["a b c x e", "a b c", "a b c d"]}
    page, comparison = opened(systems, [["a b c d e"], ["a b c"], ["a b c d"]], "bleu")
    before, after = (result.per_item["BLEU-4"] for result in comparison.results.values())
    assert all(after > before)
    assert texts(page, "#extremes h3")[0] == "new is ahead on 1 item"
    assert texts(page, "#items td:last-child") == ["tie", "tie", "+100.0"]
    assert "tie on 2 items" in page.text_content("#ties")


@pytest.mark.parametrize("width", [360, 1200])
def test_an_item_opens_at_the_metric_and_leads_to_the_next(opened, width):
    page, _ = opened(THREE)
    page.set_viewport_size({"width": width, "height": 640})
    page.select_option("select.metric", "SPICE")
    open_item(page, "harbour")
    assert in_view(page.locator(".part h3", has_text="SPICE").first)
    assert page.is_disabled("#item-previous")
    page.locator(".part").last.scroll_into_view_if_needed()
    assert texts(page, "#item-names b") == ["old baseline", "new"]
    assert all(map(in_view, page.locator("#item-names b").all()))
    for button, item in ("Next", "baker"), ("Next", "heron"), ("Previous", "baker"):
        page.get_by_role("button", name=f"{button} item").click()
        wait_for_item(page, item)
    page.select_option("select.switch", "mute")
    page.locator(".said", has_text="A picture.").wait_for()
    page.keyboard.press("Escape")
    page.wait_for_url(lambda url: "item=" not in url)
    assert page.input_value("select.system") == "mute"


def test_the_next_page_starts_at_the_top(opened):
    candidates, references = generate(60)
    page, _ = opened([candidates], references, "rouge-l", resamples=100)
    page.click("#next")
    assert in_view(page.locator("#items td.id").get_by_text("25", exact=True))


def test_selecting_text_neither_opens_nor_closes_an_item(opened):
    page, _ = opened(THREE, metrics="cider")

    def drag(locator, end=None):
        locator.hover(position={"x": 2, "y": 8})
        box = locator.bounding_box()
        page.mouse.down()
        page.mouse.move(*end or (box["x"] + 90, box["y"] + 8), steps=3)
        page.mouse.up()

    row, extreme = (page.locator(f"{part} bdi").first for part in ("#items", ".extreme"))
    for select in lambda: drag(row), lambda: drag(extreme), row.dblclick:
        select()
        page.wait_for_timeout(450)
        assert page.evaluate("String(getSelection())")
        assert "item=" not in page.url
    page.locator("#items td.number").first.click()
    wait_for_item(page, "harbour")
    drag(page.locator(".scene li").first, (3, 3))
    assert page.locator("dialog").is_visible()
    page.mouse.click(3, 3)
    page.wait_for_selector("dialog", state="hidden")


class Balance(capscore.metrics.TextMetric):
    percent = higher_is_better = False

    def score_batch(self, batch):
        return [math.nan if "yellow" in text else len(text) - 30.0 for text in batch.candidates]


def test_groups_and_users_metrics_show(opened):
    page, comparison = opened(THREE, metrics=["cider", Balance()], by=GROUPS)
    parts = [*comparison.groups.values(), comparison]
    shown = texts(page, "#groups tbody tr:nth-child(2) td > :first-child")
    assert shown == [f"{100 * part['new']['CIDEr'].score:.1f}" for part in parts]
    page.select_option("select.system", "mute")
    assert "mute is ahead of old on Balance, and behind old on CIDEr" in page.text_content(
        "#verdict"
    )
    page.select_option("select.metric", "Balance")
    page.select_option("select.group", "far")
    assert texts(page, "#items td.id") == [item for item in GROUPS if GROUPS[item] == "far"]
    assert shown[0] not in page.text_content("#scores")
    assert f"{100 * parts[0]['old']['CIDEr'].score:.1f}" in page.text_content("#scores")
    assert texts(page, "#items tr:has-text('tram') .number") == ["n/a", "\u221220.00", "n/a"]
    open_item(page, "tram")
    assert texts(page, ".part h3")[:2] == ["Balance n/a", "Balance \u221220.00"]
    assert not any(word in page.inner_html("main") for word in ("NaN", "null", "Infinity"))


def test_a_report_needs_no_references(opened):
    page, _ = opened(THREE, None, "length")
    assert "mute is below old on Length" not in page.text_content("#verdict")
    page.select_option("select.system", "mute")
    assert "mute is below old on Length" in page.text_content("#verdict")
    open_item(page, "cat")
    assert texts(page, ".part h3")[1] == "Length 2.000"
