"""The report, opened in Chromium."""

import dataclasses
import itertools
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
        ("caf ", [], []),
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
def test_an_item_opens_with_the_metric_first_and_leads_to_the_next(opened, width):
    page, _ = opened(THREE)
    page.set_viewport_size({"width": width, "height": 640})
    page.select_option("select.metric", "SPICE")
    open_item(page, "harbour")
    assert in_view(page.locator(".said .number", has_text="SPICE").first)
    assert texts(page, ".part h3")[0].startswith("SPICE")
    assert page.is_disabled("#item-previous")
    page.locator(".part").last.scroll_into_view_if_needed()
    if width > 720:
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


def settled(page):
    """Wait for what the page puts off until the next frame."""
    page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")


def focused(page):
    settled(page)
    return page.locator(":focus")


def overlap(first, second):
    """Whether the texts of two elements come within three pixels of each other."""
    return first.evaluate(
        """(first, second) => {
            const boxes = (element) => {
                const range = new Range();
                range.selectNodeContents(element);
                return [...range.getClientRects()];
            };
            return boxes(first).some((a) => boxes(second).some((b) =>
                a.left < b.right + 3 && b.left < a.right + 3 && a.top + 3 < b.bottom &&
                b.top + 3 < a.bottom));
        }""",
        second.element_handle(),
    )


def test_histograms_load_whole(opened):
    page, _ = opened(THREE, metrics="cider,spice", resamples=100)
    for width in 360, 768, 980, 1280:
        page.set_viewport_size({"width": width, "height": 700})
        page.reload()
        for chart in "#score-chart", "#length-chart":
            drawn = page.locator(f"{chart} svg").evaluate("svg => svg.viewBox.baseVal.width")
            assert drawn == pytest.approx(page.locator(chart).bounding_box()["width"], abs=1)
            tick = page.locator(f"{chart} svg text").nth(-2)
            tick.evaluate("text => text.scrollIntoView({block: 'center'})")
            assert tick.bounding_box()["x"] < page.locator(chart).bounding_box()["x"] + drawn


def test_a_group_of_one_has_no_interval_and_a_small_one_says_so(opened):
    page, _ = opened(THREE, metrics="rouge-l,spice", by=GROUPS | {"cat": "alone"}, resamples=100)
    assert "as in the groups 'alone'" in page.inner_text("#remarks")
    assert not page.locator("#few").is_visible()
    page.select_option("select.group", "near")
    assert page.inner_text("#few") == "With only 6 items, these intervals are much too narrow."
    assert page.locator("#scores small").count() == 6
    page.select_option("select.group", "alone")
    assert page.inner_text("#few").startswith("There are no intervals, since 1 item")
    assert page.locator("#scores small, .range, .whisker").count() == 0
    assert "NaN" not in page.inner_html("main")


def test_it_opens_on_the_best_and_tests_it_against_the_runner_up(opened):
    systems = {name: THREE[name] for name in ("mute", "old", "new")}
    page, comparison = opened(systems, metrics="cider")
    assert comparison.baseline == "mute"
    assert texts(page, "#scores th.estimate") == ["mute baseline", "new", "Difference"]
    best = capscore.compare(systems, REFERENCES, "cider", baseline="best")
    second = best["old"]["CIDEr"]
    assert page.inner_text("#lead") == (
        "new has the best CIDEr, 173.1. The runner-up is old, with 71.3. The lead of 101.8 is "
        f"significant (95% interval {-100 * second.difference_high:.1f} to "
        f"{-100 * second.difference_low:.1f}; Holm p {second.p_adjusted:.3f}, allowing for the "
        "choice of the best)."
    )
    page.click("#show-best")
    page.reload()
    assert texts(page, "#scores th.estimate") == ["new best", "old", "Difference"]
    assert texts(page, "#scores td.p")[1] == f"{second.p_adjusted:.3f}"
    assert texts(page, "select.system option") == ["mute", "old"]
    page.select_option("select.against", "mute")
    assert texts(page, "#scores th.estimate")[0] == "mute baseline"


class Faults(capscore.metrics.TextMetric):
    percent = higher_is_better = False

    def score_batch(self, batch):
        return list(map(len, batch.candidates))


@pytest.mark.parametrize(
    ("options", "columns", "lead"),
    [
        ({"baseline": "best"}, ["step-20 best", "step-1000"], "step-20 has the best CIDEr, 173.1"),
        ({"baseline": "step-300"}, ["step-300 baseline", "step-20"], "step-20 has the best CIDEr"),
        (
            {"baseline": "best", "best_by": "Faults"},
            ["step-300 best", "step-1000"],
            "step-300 has the best Faults, 10.00. The runner-up is step-1000, with 32.75. The "
            "lead of 22.75 is significant",
        ),
    ],
)
def test_the_baseline_is_chosen_as_in_compare(opened, options, columns, lead):
    systems = dict(zip(("step-1000", "step-20", "step-300"), THREE.values(), strict=True))
    page, comparison = opened(systems, metrics=["cider", Faults()], **options)
    assert comparison.baseline == columns[0].split()[0]
    assert texts(page, "#scores th.estimate")[:2] == columns
    assert page.inner_text("#lead").startswith(lead)
    open_item(page, "cat")
    assert texts(page, ".said p") == [systems[name.split()[0]]["cat"] for name in columns]
    shares = page.locator(".sides > :first-child .share .number").all_text_contents()
    score = comparison.results[comparison.baseline].per_item["CIDEr"][list(OURS).index("cat")]
    assert sum(map(float, shares)) == pytest.approx(100 * score, abs=0.5)


def test_next_follows_the_largest_differences_which_go_on(opened):
    page, comparison = opened({"mute": THREE["mute"], "new": OURS}, metrics="cider")
    before, after = (result.per_item["CIDEr"] for result in comparison.results.values())
    order = [item for _, item in sorted(zip(before - after, REFERENCES, strict=True))]
    page.locator("#ahead .extreme button").nth(4).click()
    wait_for_item(page, order[4])
    page.reload()
    for place in 5, 6:
        page.click("#item-next")
        wait_for_item(page, order[place])
    assert page.inner_text("#item-place") == "7 of 12 where new is ahead"
    page.keyboard.press("Escape")
    page.locator(f"#ahead .extreme[title={order[6]}] button:focus").wait_for()
    assert "side=" not in page.url
    page.get_by_role("button", name="Show more").click()
    assert [row.get_attribute("title") for row in page.locator("#ahead .extreme").all()] == order
    assert focused(page).evaluate("button => button.parentElement.title") == order[7]
    assert page.get_by_role("button", name="Show more").count() == 0


def test_a_narrow_window_keeps_names_numbers_and_references_apart_and_whole(opened):
    references = REFERENCES | {
        "cat": [f"{text} {n}" for n in range(3) for text in REFERENCES["cat"]]
    }
    page, _ = opened(THREE, references, "bleu,meteor,cider", resamples=100)
    page.set_viewport_size({"width": 360, "height": 800})
    cells = page.locator("#scores tbody tr:last-child > :not(.plot)").all()
    assert not any(overlap(*pair) for pair in itertools.combinations(cells, 2))
    name, last = (
        page.locator(f"#systems tbody tr:last-child > :{n}-child") for n in ("first", "last")
    )
    last.scroll_into_view_if_needed()
    assert page.locator(".scroll:has(#systems)").evaluate("table => table.scrollLeft") > 0
    assert in_view(name)
    page.click("#diagnosis summary")
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    open_item(page, "cat")
    assert all(map(in_view, page.locator(".scene li").all()[:8]))
    page.get_by_text("2 more references").click()
    assert page.locator(".scene li:visible").all_text_contents() == references["cat"]
    assert page.locator(".part .owner:visible").all_text_contents() == ["old baseline", "new"] * 3
    for part in page.locator(".scene ol, .alignment .scroll").all():
        assert part.evaluate(
            "e => e.scrollWidth <= e.clientWidth && e.scrollHeight <= e.clientHeight"
        )


def test_the_focus_is_never_lost(opened):
    candidates, references = generate(30)
    systems = [candidates, candidates[::-1], candidates[1:] + candidates[:1]]
    page, _ = opened(systems, references, "rouge-l", resamples=100)
    page.press("#next", "Enter")
    assert (focused(page).inner_text(), in_view(focused(page))) == ("25", True)
    page.keyboard.press("Enter")
    wait_for_item(page, "25")
    page.focus("select.switch")
    page.select_option(
        "select.switch", index=1 - page.locator(".switch").evaluate("s => s.selectedIndex")
    )
    assert focused(page).get_attribute("class") == "switch"
    page.keyboard.press("Escape")
    page.locator("#items button:focus", has_text="25").wait_for()

    page.keyboard.press("Enter")
    wait_for_item(page, "25")
    page.focus("#item-next")
    for item in "26", "27", "28", "29", "29":
        page.keyboard.press("Enter")
        wait_for_item(page, item)
    assert focused(page).get_attribute("id") == "item-next"
    assert page.is_disabled("#item-next")
    page.keyboard.press("Escape")
    page.locator("#items button:focus", has_text="29").wait_for()
    assert in_view(focused(page))


@pytest.mark.parametrize("width", [360, 1280])
def test_the_focus_never_hides_under_the_menus(opened, width):
    page, _ = opened(THREE, metrics="cider", resamples=100)
    page.set_viewport_size({"width": width, "height": 400})
    buttons = page.locator("#items tbody button")
    buttons.nth(3).focus()
    buttons.nth(2).evaluate("button => scrollBy(0, button.getBoundingClientRect().top - 5)")
    assert not in_view(buttons.nth(2))
    page.keyboard.press("Shift+Tab")
    assert (focused(page).inner_text(), in_view(focused(page))) == ("heron", True)


def test_search_finds_plurals_phrases_and_apostrophes_and_keeps_up_with_typing(opened):
    captions = {
        "1": "Two Dogs, and a puppy",
        "2": "a dog\u2019s bus as a toy",
        "3": "women with knives by buses",
        "4": "a hot dog for the child's person",
    }
    page, _ = opened({"ours": captions}, {id_: ["x y"] for id_ in captions}, "bleu", resamples=100)

    def found(query):
        page.fill("#search", query)
        return "".join(texts(page, "#items td.id"))

    for query, items in {
        "dog": "124",
        "dogs": "124",
        '"dogs"': "1",
        "bus": "23",
        "woman knife": "3",
        "as ": "2",
        '"hot dog"': "4",
        '"dog hot"': "",
        "\u201cdogs and\u201d": "1",
        "dog's": "2",
        "child\u2019s": "4",
        "do ": "",
        '"': "1234",
    }.items():
        assert found(query) == items, query
    for query in "puppies", "people", "children", "knife", "woman", "dog's", '"a hot dog" the':
        for typed in range(1, len(query) + 1):
            assert found(query[:typed]), query[:typed]
    assert texts(page, "#items mark") == ["a hot dog", "the"]
    assert (found("pup"), texts(page, "#items mark")) == ("1", ["puppy"])
    assert "beginning" in page.inner_text("#count")


def test_a_link_to_an_unknown_item_says_so(opened):
    page, _ = opened(THREE, metrics="cider", resamples=100)
    assert not page.locator("#unknown").is_visible()
    page.locator("#next").scroll_into_view_if_needed()
    page.goto(f"{page.url}#item=<b>zebra")
    for _ in range(2):
        assert page.inner_text("#unknown") == "This report has no item \u201c<b>zebra\u201d."
        assert in_view(page.locator("#unknown"))
        page.reload()
    open_item(page, "cat")
    page.keyboard.press("Escape")
    page.wait_for_url(lambda url: "item=" not in url)
    assert not page.locator("#unknown").is_visible()


@pytest.mark.parametrize(("width", "layout"), [(360, "columns"), (1280, "rows")])
def test_alignments_have_labels_and_a_key(opened, width, layout):
    caption = "Three colourful fishing boats are tied beside the wooden docks."
    page, _ = opened({"ours": OURS | {"harbour": caption}}, metrics="meteor", resamples=100)
    page.set_viewport_size({"width": width, "height": 900})
    open_item(page, "harbour")
    part = capscore.explain(caption, REFERENCES["harbour"], "meteor").metrics["METEOR"]
    labels = page.locator(f".alignment.{layout} > .note")
    assert labels.all_text_contents() == ["candidate", f"reference {part['reference'] + 1}"]
    assert texts(page, ".alignment text") == part["candidate_words"] + part["reference_words"]
    colour = "(element, property) => getComputedStyle(element)[property]"
    for words, kind in (
        ("the same word", ".exact"),
        ("synonym", ":is(.stem, .synonym, .paraphrase)"),
    ):
        key = page.locator(".alignment-key .chip", has_text=words).evaluate(colour, "color")
        assert page.locator(f".alignment g{kind} text").first.evaluate(colour, "fill") == key


def test_the_page_shows_the_diagnosis(opened):
    systems = {"old": BASELINE, "stutter": {id_: f"Look look {OURS[id_]}" for id_ in OURS}}
    page, _ = opened(systems, metrics="rouge-l,cider", resamples=100)
    diagnosis = capscore.diagnose(systems, REFERENCES, "rouge-l,cider")
    assert texts(page, ".summary:last-child li") == diagnosis.summary("stutter") != []
    assert texts(page, "#figures thead th")[1:3] == ["CIDEr", "Tokens"]
    page.click("#diagnosis summary")
    page.select_option("select.metric", "ROUGE-L")
    bands = page.locator(".panel", has_text="Tokens").last
    scores = [band.scores["ROUGE-L"] for band in diagnosis["stutter"].bands if band.count]
    shown = [text for text in texts(bands, "td.number:last-child") if text != "n/a"]
    assert shown == [f"{100 * score:.1f}" for score in scores]
    example = page.locator(".panel", has_text="Repeats").last.locator(".example").nth(1)
    example.press("Enter")
    wait_for_item(page, "baker")
    page.keyboard.press("Escape")
    page.wait_for_url(lambda url: "item=" not in url)
    assert focused(page).get_attribute("class") == "plain example"


@dataclasses.dataclass(frozen=True, kw_only=True)
class Marking(capscore.metrics.RougeL):
    name: str = "Marking"
    marks: tuple = ()

    def explain(self, prepared, candidates, item):
        fields = "start", "end", "note"
        marks = [dict(zip(fields, mark, strict=True)) for mark in self.marks]
        return {"kind": "own", "ratios": [math.nan], "marks": marks}

    def describe(self, part):
        yield "", "<i>A summary</i>"
        yield "label", "a line"


def test_a_metric_marks_words_with_notes(opened):
    caption = "\U0001f436  a <b>red</b> dog and cat"
    marks = (24, 27, ""), (5, 19, "<img src=x>"), (16, 19, "absent")
    metrics = [Marking(marks=marks), Marking(name="Astray", marks=((3, 99, "x"),))]
    page, comparison = opened({"ours": {"a": caption}}, {"a": ["a dog"]}, metrics, allow="markers")
    open_item(page, "a")
    assert texts(page, ".marks mark") == ["<b>red</b> ", "dog", "cat"]
    assert texts(page, ".marks .tag") == ["<img src=x>", "absent"]
    assert page.locator("dialog :is(img, i)").count() == 0
    assert "<i>A summary</i>" in texts(page, ".part .note")
    assert texts(page, ".line > *") == ["label", "a line"]
    assert "Astray marks the characters from 3 to 99" in comparison.warnings[-1]
    assert comparison.warnings[-1] in page.inner_text("#remarks")
