"""Headers, titles and first words: each stop, with its remedy followed."""

import csv
import re

import pytest

import capscore
from capscore import InputError, ReadOptions
from layout_samples import table, write
from reading import load_items

pytestmark = pytest.mark.filterwarnings("error")

ANIMALS = [
    "dog",
    "cat",
    "bird",
    "horse",
    "cow",
    "goat",
    "fish",
    "duck",
    "bear",
    "lion",
    "wolf",
    "deer",
]
GUESSES = [f"a {animal} in the park" for animal in ANIMALS]
TRUTHS = [[f"one {animal} stands in a park"] for animal in ANIMALS]


def read(*sides, **options):
    found = load_items(*[*sides, None][:2], ReadOptions(**options))
    return found.candidates, found.references


def lines(tmp_path, name, texts):
    return write(tmp_path, name, "".join(f"{text}\n" for text in texts))


@pytest.mark.parametrize(
    "spell",
    ["{n}.", "{n}", "video{n}", "[clip_{n}]", "{animal}Clip", "{animal}", "{animal}_left:"],
)
@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a"])
def test_first_words_that_could_be_ids(tmp_path, spell, name):
    starts = [spell.format(n=n, animal=animal) for n, animal in enumerate(ANIMALS)]
    texts = [f"{start} {guess}" for start, guess in zip(starts, GUESSES, strict=True)]
    path = lines(tmp_path, name, texts)
    listed = write(tmp_path, "lists.json", TRUTHS)
    with pytest.raises(InputError, match="--id-field 1 or --input-format text"):
        read(path, listed)
    assert read(path, listed, format="text") == (texts, TRUTHS)
    by_id = {start.strip("[].:"): own for start, own in zip(starts, TRUTHS, strict=True)}
    assert read(path, by_id, id_field="1") == (GUESSES, TRUTHS)
    assert read(path, by_id, caption_field="2") == (GUESSES, TRUTHS)


@pytest.mark.parametrize(
    "texts",
    [
        [f"3D model of {guess}" for guess in GUESSES],
        [f"{'2D' if n % 2 else '4K'} view of {guess}" for n, guess in enumerate(GUESSES)],
        [f"{animal}s run in the park" for animal in ANIMALS],
        [f"Findings: {guess}" for guess in GUESSES],
        ["2", "a dog", "yes", "3", "a cat", "no", "a cow", "a goat", "4", "a hen", "red", "one"],
        ["['a dog']", *GUESSES[1:]],
        ANIMALS,
    ],
)
def test_odd_first_words_that_are_no_ids(tmp_path, texts):
    assert read(lines(tmp_path, "a.txt", texts), TRUTHS) == (texts, TRUTHS)


@pytest.mark.parametrize(
    "block",
    [
        "STUDY{n}_V\nSummary: {text}\nDetails: {text}",
        "{n}\n{text}",
        "{n}.jpg\n{text}\n",
        "{text}\nclip_{n}",
        "Image {n}:\n{text}",
    ],
)
def test_an_item_over_several_lines_stops(tmp_path, block):
    texts = [block.format(n=n, text=text) for n, text in enumerate(GUESSES)]
    path = lines(tmp_path, "a.txt", texts)
    with pytest.raises(InputError, match="several lines"):
        read(path, path)


def test_a_caption_that_runs_on_below_its_file_name_stops(tmp_path):
    path = lines(tmp_path, "a.txt", ["1.jpg a dog", "2.jpg a cat", "sits there", "3.jpg a cow"])
    with pytest.raises(InputError, match=r"line 3 .* does not start with a file's name"):
        read(path, path)


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("above", [1, 6, 11, 20])
@pytest.mark.parametrize("spell", [str, "{}.jpg".format, lambda n: "abcdefghijklmnopqrstuvwx"[n]])
def test_data_above_the_header_are_no_title(tmp_path, separator, above, spell):
    rows = [(spell(n), "a plane", f"a dog stands in park {n}") for n in range(24)]
    rows.insert(above, ("image_id", "prediction", "reference"))
    with pytest.raises(InputError, match=f"above the header in line {above + 1}"):
        read(write(tmp_path, "a.csv", table(rows, separator)))


@pytest.mark.parametrize("separator", [",", "\t"])
def test_a_columns_number_works_alone(tmp_path, separator):
    rows = [(f"v{n}", 0.5, guess, *TRUTHS[n]) for n, guess in enumerate(GUESSES)]
    path = write(tmp_path, "a.csv", table(rows, separator))
    by_id = {f"v{n}": own for n, own in enumerate(TRUTHS)}
    with pytest.raises(InputError, match="by number from 1"):
        read(path)
    for options in {"caption_field": "3"}, {"reference_field": "4"}:
        assert read(path, **options) == (GUESSES, TRUTHS)
    assert read(path, by_id, caption_field="3") == (GUESSES, TRUTHS)
    without_ids = write(tmp_path, "b.csv", table([row[2:] for row in rows], separator))
    assert read(without_ids, caption_field="1", reference_field="2") == (GUESSES, TRUTHS)


def test_a_number_never_cuts_a_caption_at_its_comma(tmp_path):
    path = lines(tmp_path, "a.csv", ["1,a dog", "2,a cat, asleep"])
    with pytest.raises(InputError, match="differ in their number of cells"):
        read(path, path, id_field="1", caption_field="2")


def test_a_row_with_more_references_may_come_late(tmp_path):
    path = lines(tmp_path, "a.tsv", [f"v{n}\ta dog" for n in range(400)] + ["w0\ta cat\ta cow"])
    assert read({"w0": "x", "v1": "y"}, path)[1] == [["a cat", "a cow"], ["a dog"]]


@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize("text", ['says "stop"', 'a 12" disc', 'a 12"', '"a", b', '"two\nlines"'])
def test_quotes_as_spark_escapes_them(tmp_path, separator, text):
    rows = [("id", "pred", "ref"), (1, text, "a, b"), (2, "c", "d, e")]
    escaped = table([(1, "\0", "a, b")], separator).replace(
        "\0", '"{}"'.format(text.replace('"', '\\"'))
    )
    content = table(rows[:1], separator) + escaped + table(rows[2:], separator)
    with pytest.raises(InputError, match="line 2: a quote is escaped with a backslash"):
        read(write(tmp_path, "a.csv", content))
    assert read(write(tmp_path, "a.csv", table(rows, separator)))[0] == [text, "c"]


def test_a_backslash_before_a_closing_quote_is_text(tmp_path):
    rows = [("pred", "refs"), ("a, b\\", '["a \\"stop\\" sign"]')]
    assert read(write(tmp_path, "a.csv", table(rows))) == (["a, b\\"], [['a "stop" sign']])


RISKY = ["-Xk0", "=1+1", "@a b", "＋a", "'tis a dog"]


@pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")
@pytest.mark.parametrize("name", ["out.csv", "out.tsv"])
def test_its_own_output_reads_back(tmp_path, name):
    rows = [{"id": text, "pred": text, "refs": ["a dog"], "note": text} for text in RISKY]
    capscore.score(rows, metrics="rouge-l", output=tmp_path / name, keep="note")
    found = load_items(tmp_path / name, rows, columns=["note"])
    assert found.ids == found.candidates == found.columns["note"] == RISKY


def test_exactly_one_apostrophe_goes_and_only_from_its_own_output(tmp_path):
    rows = [("a", "''=1", 0.5), ("b", "' -2", 0.25), ("c", "''tis", "")]
    own = "id,candidate,CIDEr\n" + table(rows, quoting=csv.QUOTE_NONNUMERIC)
    references = dict.fromkeys("abc", ("x",))
    assert read(write(tmp_path, "a.csv", own), references)[0] == ["'=1", " -2", "''tis"]
    for other in own.replace("candidate", "caption"), re.sub(r"0\.\d+", "good", own):
        assert read(write(tmp_path, "a.csv", other), references)[0] == ["''=1", "' -2", "''tis"]


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.xlsx"])
def test_pandas_numbers_columns_that_have_no_names(tmp_path, name):
    pandas = pytest.importorskip("pandas")
    guesses, truths = dict(enumerate(GUESSES)), dict(enumerate(TRUTHS))

    def saved(frame, **options):
        if name.endswith("xlsx"):
            pytest.importorskip("openpyxl")
            frame.to_excel(tmp_path / name, **options)
        else:
            frame.to_csv(tmp_path / name, sep="," if "csv" in name else "\t", **options)
        return tmp_path / name

    assert read(saved(pandas.Series(GUESSES)), truths) == (GUESSES, TRUTHS)
    assert read(saved(pandas.Series(GUESSES)), truths, caption_field="0") == (GUESSES, TRUTHS)
    pairs = saved(pandas.DataFrame([(n, *own) for n, own in truths.items()]), index=False)
    assert read(guesses, pairs) == (GUESSES, TRUTHS)
    assert read(guesses, pairs, id_field="0", reference_field="1") == (GUESSES, TRUTHS)
    assert read(guesses, pairs, id_field="1", reference_field="2") == (GUESSES, TRUTHS)
    wide = [[*own, guess] for own, guess in zip(TRUTHS, GUESSES, strict=True)]
    assert read(guesses, saved(pandas.DataFrame(wide))) == (GUESSES, wide)


def test_an_answer_may_be_the_number_after_its_id(tmp_path):
    answers = ["1", "yes", "3", "two dogs"]
    path = lines(tmp_path, "a.tsv", [f"{n}\t{answer}" for n, answer in enumerate(answers)])
    assert read(path, dict(enumerate(TRUTHS)))[0] == answers


@pytest.mark.parametrize("header", ["0", "pred", "text"])
def test_a_header_over_plain_text_is_not_scored(tmp_path, header):
    path = lines(tmp_path, "a.txt", [header, *GUESSES])
    with pytest.raises(InputError, match="may be a header or a caption"):
        read(path, [["a"], *TRUTHS])
    if header != "0":
        assert read(path, TRUTHS, caption_field=header) == (GUESSES, TRUTHS)
    path = lines(tmp_path, "a.txt", ["caption", header, *GUESSES])
    assert read(path, [["a"], *TRUTHS])[0] == [header, *GUESSES]


@pytest.mark.parametrize(
    ("other", "rows_an_id"),
    [("Where is the {animal}?", 1), ("first batch", 1), ("2024-01-05 10:{n:02}", 2)],
)
@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.tsv", "\t")])
def test_other_text_without_a_header_is_no_reference(tmp_path, other, rows_an_id, name, separator):
    rows = [
        [f"{n // rows_an_id}.jpg", other.format(n=n, animal=animal), *TRUTHS[n]]
        for n, animal in enumerate(ANIMALS)
    ]
    path = write(tmp_path, name, table(rows, separator))
    with pytest.raises(InputError, match="--reference-field"):
        read({"0.jpg": GUESSES[0]}, path)
    expected = [own for (own,) in TRUTHS[:rows_an_id]]
    assert read({"0.jpg": GUESSES[0]}, path, reference_field="3")[1] == [expected]


@pytest.mark.parametrize("mark", ["->", "=>", "=", "-", ":", "###", "\N{EM DASH}", "#0"])
def test_a_mark_after_a_file_name_is_no_word(tmp_path, mark):
    names = [f"{animal}.jpg" for animal in ANIMALS]
    guesses = [*GUESSES[:-2], "-5 degrees", "#sunset at sea"]
    texts = [f"{name} {mark} {guess}" for name, guess in zip(names, guesses, strict=True)]
    truths = dict(zip(names, TRUTHS, strict=True))
    assert read(lines(tmp_path, "a.txt", texts), truths) == (guesses, TRUTHS)


@pytest.mark.parametrize(
    "spell", ["{guess} {n}.jpg", "my photo {n}.png: {guess}", "Image {n}: {guess}"]
)
def test_ids_elsewhere_in_a_line_stop(tmp_path, spell):
    texts = [spell.format(n=n, guess=guess) for n, guess in enumerate(GUESSES)]
    path = lines(tmp_path, "a.txt", texts)
    with pytest.raises(InputError, match="seem to hold ids"):
        read(path, TRUTHS)
    assert read(path, TRUTHS, format="text") == (texts, TRUTHS)


@pytest.mark.parametrize("between", ["", "-----"])
def test_lines_that_only_part_the_captions_stop(tmp_path, between):
    texts = [line for guess in GUESSES for line in (guess, between)][:-1]
    path = lines(tmp_path, "a.txt", texts)
    with pytest.raises(InputError, match="every second line"):
        read(path, [["a"]] * len(texts))
    assert read(path, [["a"]] * len(texts), format="text")[0] == texts
    assert read(lines(tmp_path, "a.txt", texts[:-2] + GUESSES[:2]), [["a"]] * len(texts))
