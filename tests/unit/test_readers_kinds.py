"""A value means the same in every format, and no field is taken for another or lost."""

import json
import pickle
from decimal import Decimal

import pytest

import capscore
from capscore import CapscoreWarning, InputError, ReadOptions, readers
from capscore.readers import files
from layout_samples import CAPTIONS, COCO, FILES, NUMBERS, json_lines, table, write
from reading import load_items, stream_items

pandas = pytest.importorskip("pandas")
arrow = pytest.importorskip("pyarrow")
parquet = pytest.importorskip("pyarrow.parquet")
openpyxl = pytest.importorskip("openpyxl")
pytestmark = pytest.mark.filterwarnings("error")

GUESSES = ["a dog runs by", "a red stop sign", "two cats on a sofa"]
BY_ID = dict(zip(NUMBERS, CAPTIONS, strict=True))
PROMPTS = ["What is shown here?", "Describe the picture briefly.", "Say what you see."]


def rows_of(**columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append([str(cell) if isinstance(cell, list | dict) else cell for cell in row])
    book.save(path)
    return path


@pytest.fixture(
    params=["json", "jsonl", "csv", "tsv", "xlsx", "parquet", "p", "pandas", "arrow", "records"]
)
def saved(request, tmp_path):
    """Gives records in one of the formats."""

    def save(records, name="a"):
        path = tmp_path / f"{name}.{request.param}"
        cells = [list(records[0]), *(list(record.values()) for record in records)]
        return {
            "json": lambda: write(tmp_path, path.name, records),
            "jsonl": lambda: write(tmp_path, path.name, json_lines(records)),
            "csv": lambda: write(tmp_path, path.name, table(cells)),
            "tsv": lambda: write(tmp_path, path.name, table(cells, "\t")),
            "xlsx": lambda: workbook(path, Sheet=cells),
            "parquet": lambda: parquet.write_table(arrow.Table.from_pylist(records), path) or path,
            "p": lambda: write(tmp_path, path.name, pickle.dumps(records)),
            "pandas": lambda: pandas.DataFrame(records),
            "arrow": lambda: arrow.Table.from_pylist(records),
            "records": lambda: records,
        }[request.param]()

    return save


def both(given, references=None, **options):
    items = stream_items(given, references, ReadOptions(**options))
    return items.candidates, items.references


@pytest.mark.parametrize("spell", [list, str, json.dumps, lambda texts: [str(texts)]])
def test_a_list_is_a_list_however_it_is_spelled(saved, spell):
    records = rows_of(pred=[spell([guess]) for guess in GUESSES], refs=list(map(spell, CAPTIONS)))
    assert both(saved(records)) == (GUESSES, CAPTIONS)


def test_a_list_with_a_gap_is_not_scored_as_text(saved):
    with pytest.raises(InputError, match="looks like a list"):
        both(saved(rows_of(pred=["a"], refs=["['a dog', nan]"])))


@pytest.mark.parametrize("spell", [list, str, json.dumps])
def test_a_record_with_a_caption_is_that_caption(saved, spell):
    cells = [spell([{"caption": guess, "conf": 0.9}]) for guess in GUESSES]
    assert both(saved(rows_of(id=NUMBERS, pred=cells)), BY_ID) == (GUESSES, CAPTIONS)
    cells = [spell([{"words": guess, "conf": 0.9}]) for guess in GUESSES]
    with pytest.raises(InputError, match=r"'words', 'conf'.*--caption-field"):
        both(saved(rows_of(id=NUMBERS, pred=cells)), BY_ID)


def test_brackets_that_a_model_writes_are_text(saved):
    guesses = ["[CLS] a dog [SEP]", '{"colour": "red"}', "[1]"]
    assert both(saved(rows_of(pred=guesses, refs=CAPTIONS)))[0] == guesses


@pytest.mark.parametrize("spell", [lambda name: [name], lambda name: {"path": name, "bytes": None}])
def test_an_id_may_be_a_list_or_an_image(saved, spell):
    references = saved(rows_of(image=list(map(spell, FILES)), captions=CAPTIONS)[::-1])
    assert both(dict(zip(FILES, GUESSES, strict=True)), references) == (GUESSES, CAPTIONS)


@pytest.mark.parametrize("make", [pandas.DataFrame, arrow.Table.from_pylist, list])
def test_an_id_may_be_bytes_but_a_picture_is_not_passed_over(make):
    references = make(rows_of(image_id=[b"%d" % n for n in NUMBERS], captions=CAPTIONS)[::-1])
    assert both(dict(zip(NUMBERS, GUESSES, strict=True)), references) == (GUESSES, CAPTIONS)
    pictures = rows_of(image=[{"bytes": b"\xff\xd8", "path": None}] * 3, captions=CAPTIONS)
    with pytest.raises(InputError, match="could it be 'image'"):
        both(GUESSES, make(pictures))
    assert both(GUESSES, make(pictures), id_field="#") == (GUESSES, CAPTIONS)


@pytest.mark.parametrize("index", [FILES, NUMBERS])
def test_an_index_holds_the_ids(tmp_path, index):
    ours = pandas.DataFrame({"prediction": GUESSES}, index=index)
    theirs = pandas.DataFrame({"captions": CAPTIONS}, index=index)[::-1]
    theirs.to_csv(tmp_path / "a.csv")
    theirs.to_parquet(tmp_path / "a.parquet")
    for references in (theirs, theirs.captions, tmp_path / "a.csv", tmp_path / "a.parquet"):
        assert both(ours, references) == (GUESSES, CAPTIONS)


@pytest.mark.parametrize(
    ("field", "other"),
    [
        ("caption", "blip_caption"),
        ("caption", "blip2"),
        ("text", "answer"),
        ("output", "model_answer"),
    ],
)
def test_two_fields_that_could_hold_the_candidates(saved, field, other):
    path = saved(rows_of(id=NUMBERS, **{field: PROMPTS, other: GUESSES}))
    with pytest.raises(InputError, match=f"any of '{field}', '{other}'"):
        both(path, BY_ID)
    assert both(path, BY_ID, caption_field=other) == (GUESSES, CAPTIONS)


def test_fields_that_leave_no_doubt(saved):
    path = saved(rows_of(output=GUESSES, question=PROMPTS, caption=CAPTIONS))
    assert both(path) == (GUESSES, CAPTIONS)
    notes = ["checked once more", "is it not blurred?", "fine by me"]
    assert both(saved(rows_of(id=NUMBERS, caption=GUESSES, notes=notes)), BY_ID)[0] == GUESSES


def test_a_prompt_is_taken_for_neither_side(saved):
    answers = saved(rows_of(question_id=NUMBERS, prompt=PROMPTS, text=GUESSES))
    questions = saved(rows_of(question_id=NUMBERS, text=PROMPTS, expert=CAPTIONS), "b")
    with pytest.raises(InputError, match="any of 'text', 'expert'"):
        both(answers, questions)
    assert both(answers, questions, reference_field="expert") == (GUESSES, CAPTIONS)


@pytest.mark.parametrize(
    "records",
    [
        rows_of(
            doc_id=[0, 1, 2],
            doc=[{"question": prompt, "answer": ["x"]} for prompt in PROMPTS],
            target=list(map(str, CAPTIONS)),
            resps=[[["raw"]]] * 3,
            filtered_resps=[[guess] for guess in GUESSES],
            input=PROMPTS,
        ),
        rows_of(
            index=[0, 1, 2], answer=list(map(str, CAPTIONS)), question=PROMPTS, prediction=GUESSES
        ),
        rows_of(prompt=PROMPTS, predict=GUESSES, label=CAPTIONS),
    ],
    ids=["lmms-eval", "VLMEvalKit", "LLaMA-Factory"],
)
def test_the_logs_of_evaluators(saved, records):
    assert both(saved(records)) == (GUESSES, CAPTIONS)


def test_logs_and_textcaps_inside_documents(tmp_path):
    logs = rows_of(doc_id=[0, 1, 2], target=CAPTIONS, filtered_resps=[[g] for g in GUESSES])
    assert both(write(tmp_path, "a.json", {"args": {"n": 1}, "logs": logs})) == (GUESSES, CAPTIONS)
    data = [
        {"image_id": id_, "caption_id": f"{id_}{text}", "caption_str": text, "reference_strs": own}
        for id_, own in BY_ID.items()
        for text in own
    ]
    path = write(tmp_path, "b.json", {"dataset_name": "textcaps", "data": data})
    assert both(dict(zip(NUMBERS, GUESSES, strict=True)), path) == (GUESSES, CAPTIONS)


def test_a_dot_enters_a_record(saved):
    path = saved(rows_of(id=NUMBERS, en=[{"caption": c} for c in CAPTIONS], **{"a.b": GUESSES}))
    assert both(path, caption_field="a.b", reference_field="en.caption") == (GUESSES, CAPTIONS)
    with pytest.raises(InputError, match=r"'en.captoin' matches no field.*'en.caption'"):
        both(path, caption_field="a.b", reference_field="en.captoin")


def test_a_dot_enters_each_record_of_a_list(saved):
    regions = rows_of(region_id=NUMBERS, phrase=GUESSES)
    path = saved(rows_of(id=[1, 2], regions=[regions[:2], regions[2:]]))
    found = both(
        dict.fromkeys(NUMBERS, "a"),
        path,
        id_field="regions.region_id",
        reference_field="regions.phrase",
    )
    assert found[1] == [[guess] for guess in GUESSES]
    assert both({1: "a"}, path, reference_field="regions.phrase")[1] == [GUESSES[:2]]


def test_a_dot_enters_a_document(tmp_path):
    blobs = rows_of(img_path=NUMBERS, candidate=[{"text": guess} for guess in GUESSES])
    document = {"settings": {"beam": 3}, "run": {"imgblobs": blobs}}
    for given in (document, write(tmp_path, "a.json", document)):
        found = both(
            given,
            BY_ID,
            id_field="run.imgblobs.img_path",
            caption_field="run.imgblobs.candidate.text",
        )
        assert found == (GUESSES, CAPTIONS)
    with pytest.raises(InputError, match=r"--caption-field 'imgblobs\.candidate'"):
        both({"settings": {"beam": 3}, "imgblobs": blobs}, BY_ID)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", '{"pred": "a", "ref": "b", "ref": "c"}\n' * 2),
        ("a.json", '[{"pred": "a", "ref": "b", "ref": "c"}]'),
        ("a.json", '{"pred": ["a"], "ref": ["b"], "ref": ["c"]}'),
        ("a.jsonl", '{"pred": "a", "ref": {"raw": "b", "raw": "c"}}\n' * 2),
    ],
)
def test_a_repeated_key_is_refused(tmp_path, name, content):
    with pytest.raises(InputError, match="stands twice"):
        both(write(tmp_path, name, content))


@pytest.mark.parametrize("options", [{}, {"reference_field": "ref", "caption_field": "pred"}])
def test_a_repeated_column_is_not_lost(tmp_path, options):
    def forms(*header):
        yield write(tmp_path, "a.csv", table([header, "abc"]))
        yield workbook(tmp_path / "a.xlsx", Sheet=[header, "abc"])
        yield pandas.DataFrame([list("abc")], columns=header)
        yield arrow.table([["a"], ["b"], ["c"]], names=header)

    for given in forms("pred", "ref", "ref"):
        assert both(given, **options) == (["a"], [["b", "c"]])
    for given in forms("pred", "pred", "ref"):
        with pytest.raises(InputError, match=r"'pred', 'pred\.2'"):
            both(given, **options)


@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
def test_a_field_that_starts_late(tmp_path, monkeypatch, name):
    monkeypatch.setattr(files, "BLOCK", 256)
    records = [{"pred": "a", "reference": "b"} for _ in range(100)]

    def with_last(**fields):
        changed = [*records, records[0] | fields]
        return write(tmp_path, name, json_lines(changed) if name == "a.jsonl" else changed)

    assert both(with_last(reference_2="c"))[1] == [["b"]] * 100 + [["b", "c"]]
    for field in ("id", "gt", "output"):
        with pytest.raises(InputError, match=f"'{field}'"):
            both(with_last(**{field: "c"}))


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a"])
def test_one_record_reads_as_two_would(tmp_path, name):
    assert both(write(tmp_path, name, '{"pred": "a", "reference": "b"}\n')) == (["a"], [["b"]])


def test_references_joined_in_one_cell(saved):
    path = saved(rows_of(pred=GUESSES, refs=[" ||| ".join(texts) for texts in CAPTIONS]))
    assert both(path, reference_separator="|||") == (GUESSES, CAPTIONS)
    with pytest.raises(InputError, match="--reference-separator is '###', but it matches nothing"):
        both(path, reference_separator="###")


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_references_between_blank_lines(tmp_path, end):
    path = write(tmp_path, "a.txt", (end * 2).join(map(end.join, CAPTIONS)) + end)
    with pytest.raises(InputError, match="--reference-groups"):
        both(GUESSES, path)
    assert both(GUESSES, path, reference_groups=True) == (GUESSES, CAPTIONS)


@pytest.mark.parametrize("line", ["{}.png: {}", "v{}#0 {}", "[clip_{}.mp4] {}"])
def test_an_id_that_starts_a_line_is_not_a_word(tmp_path, line):
    path = write(tmp_path, "a.txt", "\n".join(map(line.format, NUMBERS, GUESSES)))
    assert both(path, BY_ID, id_pattern=r"\d+") == (GUESSES, CAPTIONS)


@pytest.mark.parametrize(
    ("name", "pattern"), [("COCO_val2014_{:012}#0", r"_0*(\d+)#"), ("Y{}.wav", r"Y(.*)\.wav")]
)
def test_an_id_inside_a_longer_name(saved, name, pattern):
    path = saved(rows_of(id=list(map(name.format, NUMBERS)), pred=GUESSES))
    with pytest.raises(InputError, match="--id-pattern"):
        both(path, BY_ID)
    assert both(path, BY_ID, id_pattern=pattern) == (GUESSES, CAPTIONS)


def test_the_sheet_with_the_captions(tmp_path):
    data = [["Round two"], [], [None, "pred", "ref"], [None, "a", "b"]]
    path = workbook(tmp_path / "a.xlsx", Notes=[["checked twice"]], Data=data)
    assert both(path) == (["a"], [["b"]])
    workbook(path, Old=[["pred", "ref"], ["c", "d"]], Data=data)
    with pytest.raises(InputError, match=r"'Old', 'Data'.*--sheet"):
        both(path)
    assert both(path, sheet="Old") == (["c"], [["d"]])


def test_a_stray_cell_far_from_the_table_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD9000"] = "caption"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="reaches XFD9000"):
        both(tmp_path / "a.xlsx")


@pytest.mark.parametrize("text", [arrow.string(), arrow.large_string(), arrow.string_view()])
def test_any_arrow_stream(text):
    class Stream:
        def __arrow_c_stream__(self, requested_schema=None):
            refs = arrow.array([["x"], *CAPTIONS], arrow.large_list(text))
            columns = arrow.table({"pred": arrow.array(["x", *GUESSES], text), "refs": refs})
            return arrow.concat_tables([columns[1:2], columns[2:]]).__arrow_c_stream__()

    assert both(Stream()) == (GUESSES, CAPTIONS)


def test_a_further_field_of_references_is_not_dropped(saved):
    path = saved(rows_of(pred=GUESSES, reference=PROMPTS, alt_reference=GUESSES))
    with pytest.raises(InputError, match="any of 'reference', 'alt_reference'"):
        both(path)


def test_other_fields_come_from_either_side(saved):
    images = [image | {"domain": "in" if image["id"] > 9 else "out"} for image in COCO["images"]]
    references = COCO | {"images": images}
    ours = saved(rows_of(image_id=NUMBERS, pred=GUESSES, run=[{"seed": s} for s in "xyz"])[::-1])
    found = load_items(ours, references, columns=["domain", "run.seed"])
    assert found.columns == {"domain": ["in", "out", "in"], "run.seed": ["z", "y", "x"]}
    with pytest.raises(InputError, match=r"no field 'domian'.*'run.seed'.*'domain'"):
        load_items(ours, references, columns=["domian"])
    for split in ("out", "domain=out"):
        assert list(readers.load_references(references, ReadOptions(split=split)).ids) == [7]


def test_candidates_may_come_alone(saved):
    path = saved(rows_of(pred=GUESSES, rating=["x", "y", "z"]))
    found = stream_items(path, None, need_references=False, columns=["rating"])
    assert found == ([0, 1, 2], GUESSES, [()] * 3, 0, {"rating": ["x", "y", "z"]})


def test_a_field_to_carry_is_not_taken_for_the_id(saved):
    path = saved(rows_of(pred=GUESSES, clip=[0.3, 0.3, 0.5]))
    assert stream_items(path, None, need_references=False).ids == [0, 1, 2]
    path = saved(rows_of(id=FILES, pred=GUESSES, refs=CAPTIONS, video=["v", "v", "w"]))
    assert stream_items(path, None, columns=["video"]).ids == FILES


def test_references_that_vizwiz_flags_are_left_out(saved):
    records = rows_of(
        image_id=[1, 1, 1, 2],
        caption=["a", "b", "c", "d"],
        is_precanned=[False, True, False, True],
        is_rejected=[False, False, True, False],
    )
    by_id = {n: [record for record in records if record["image_id"] == n] for n in (1, 2)}
    for references in saved(records), by_id, {"annotations": records}:
        assert both({1: "x"}, references) == (["x"], [["a"]])
        with pytest.warns(
            CapscoreWarning, match="every reference of 1 of the items .2. is flagged"
        ):
            assert both({2: "y", 1: "x"}, references) == (["x"], [["a"]])
        with pytest.raises(InputError, match="nothing to score"):
            both({2: "y"}, references)


def test_a_bad_row_is_skipped_only_on_request(saved):
    path = saved(rows_of(id=NUMBERS, pred=GUESSES, refs=[CAPTIONS[0], [], CAPTIONS[2]]))
    with pytest.raises(InputError, match="has no references"):
        both(path)
    with pytest.warns(CapscoreWarning, match=r"skipped 1 bad row\. The first: .*\(id '?7"):
        assert both(path, on_error="skip") == (GUESSES[::2], CAPTIONS[::2])


@pytest.mark.parametrize("keyed", [False, True])
def test_skipping_a_line_keeps_the_others_paired(tmp_path, keyed):
    def damaged(name, field, values, row):
        lines = json_lines(rows_of(**{field: values}, **{"id": NUMBERS} if keyed else {})).split(
            "\n"
        )
        lines[row] = lines[row][:-3]
        return write(tmp_path, name, "\n".join(lines))

    ours, theirs = damaged("a.jsonl", "pred", GUESSES, 0), damaged("b.jsonl", "refs", CAPTIONS, 1)
    with pytest.warns(CapscoreWarning, match="skipped 1"):
        assert both(ours, theirs, on_error="skip") == (GUESSES[2:], CAPTIONS[2:])


def test_parquet_that_unpacks_to_gigabytes_is_refused(tmp_path):
    long = arrow.DictionaryArray.from_arrays([0] * 20_000, ["a dog " * 100_000])
    many = arrow.repeat(arrow.scalar(0, arrow.int8()), 20_000_000)
    for column in (long, arrow.DictionaryArray.from_arrays(many, ["a"])):
        columns = arrow.table({"pred": column, "ref": column})
        parquet.write_table(columns, tmp_path / "a", compression="zstd", store_schema=False)
        with pytest.raises(InputError, match="200 times its size"):
            both(tmp_path / "a")


def test_parquet_columns_that_are_not_in_use_are_not_read(tmp_path):
    records = rows_of(
        pred=GUESSES, refs=CAPTIONS, vector=[[n + x / 7 for x in range(999)] for n in range(3)]
    )
    parquet.write_table(arrow.Table.from_pylist(records), path := tmp_path / "a.parquet")
    assert load_items(path, None, columns=["vector"]).columns["vector"][2] == records[2]["vector"]
    start = parquet.read_metadata(path).row_group(0).column(2).dictionary_page_offset
    content = bytearray(path.read_bytes())
    content[start : start + 100] = bytes(100)
    assert both(write(tmp_path, "a.parquet", bytes(content))) == (GUESSES, CAPTIONS)


@pytest.mark.parametrize(
    "spell",
    [
        lambda texts: str(tuple(texts)),
        lambda texts: str(set(texts)),
        lambda texts: f" {texts}\n",
        lambda texts: "[" + ", ".join(f"u{text!r}" for text in texts) + "]",
        lambda texts: "[" + ", ".join(f"np.str_({text!r})" for text in texts) + "]",
        lambda texts: "[" + "\n ".join(str({"raw": text}) for text in texts) + "]",
    ],
)
def test_other_ways_that_python_prints_a_list(saved, spell):
    lists = [["a dog", "the dog's {ball}"]] * 3
    assert both(saved(rows_of(pred=GUESSES, refs=map(spell, lists)))) == (GUESSES, lists)


@pytest.mark.parametrize("cell", ["['a dog', 'a ca", "{'raw': array(['a dog'], dtype=object)}"])
def test_a_list_that_cannot_be_read_is_not_a_reference(saved, cell):
    with pytest.raises(InputError, match="looks like a list"):
        both(saved(rows_of(pred=GUESSES, refs=[cell] * 3)))


def test_captions_inside_records_rival_a_human_caption(saved):
    outputs = [[{"generated_text": guess}] for guess in GUESSES]
    with pytest.raises(InputError, match="any of 'caption', 'blip'"):
        both(saved(rows_of(id=NUMBERS, caption=PROMPTS, blip=outputs)), BY_ID)


def test_a_completion_rivals_the_expected_output(saved):
    with pytest.raises(InputError, match="any of 'output', 'completion'"):
        both(saved(rows_of(id=NUMBERS, output=PROMPTS, completion=GUESSES)), BY_ID)


def test_an_id_inside_a_record_is_not_passed_over(saved):
    given = saved(rows_of(meta=[{"id": number} for number in NUMBERS], caption=GUESSES))
    with pytest.raises(InputError, match=r"could it be 'meta\.id'"):
        both(given, CAPTIONS)


def test_a_score_with_gaps_is_not_an_id(saved):
    given = saved(rows_of(id=NUMBERS, caption=GUESSES, clip=[31, None, 31]))
    assert both(given, BY_ID) == (GUESSES, CAPTIONS)


def test_an_index_that_parquet_only_notes_holds_the_ids(tmp_path):
    index = pandas.RangeIndex(7, 10, name="image_id")
    pandas.DataFrame({"caption": GUESSES}, index).to_parquet(tmp_path / "a.parquet")
    pandas.DataFrame({"caption": CAPTIONS}, index)[::-1].to_parquet(tmp_path / "b.parquet")
    assert both(tmp_path / "a.parquet", tmp_path / "b.parquet") == (GUESSES, CAPTIONS)


@pytest.mark.parametrize("read", [load_items, stream_items])
def test_rows_keep_their_numbers_when_one_is_skipped(saved, read, monkeypatch):
    monkeypatch.setattr(files, "BLOCK", 64)
    given = saved(rows_of(pred=GUESSES * 2, refs=[["a"], [], ["b"], ["c"], [], ["d"]]))
    with pytest.warns(CapscoreWarning, match="skipped 2 bad rows"):
        assert read(given, None, ReadOptions(on_error="skip")).ids == [0, 2, 3, 5]


def test_an_unknown_header_of_one_column_stops(tmp_path):
    cells = [["findings"], *([guess] for guess in GUESSES)]
    for path in (write(tmp_path, "a.csv", table(cells)), workbook(tmp_path / "a.xlsx", S=cells)):
        with pytest.raises(InputError, match="If it is a header, name it with --caption-field"):
            both(path, path)
        assert both(path, path, caption_field="findings")[0] == GUESSES


@pytest.mark.parametrize("odd", ["['a dog', 'a cat']", '["a dog"]', "[]", '{"caption": "a dog"}'])
@pytest.mark.parametrize("place", [0, 5])
@pytest.mark.parametrize("wrap", [str, lambda text: [text]])
def test_an_odd_list_in_a_column_of_text_is_text(saved, odd, place, wrap):
    texts = [odd if n == place else f"a dog {n}" for n in range(6)]
    found = both(saved(rows_of(pred=map(wrap, texts), ref=map(wrap, texts[::-1]))))
    assert found == (texts, [[text] for text in texts[::-1]])


def test_other_text_in_a_column_of_lists_stops(saved):
    cells = [str(CAPTIONS[0]), "two cats on a sofa", str(CAPTIONS[2])]
    with pytest.raises(
        InputError, match="is the text 'two cats on a sofa', where other rows spell"
    ):
        both(saved(rows_of(pred=GUESSES, refs=cells)))


@pytest.mark.parametrize(
    ("candidate", "reference"),
    [
        ("answer", "gt_answer"),
        ("caption", "caption_gt"),
        ("response", "Ground truth response"),
        ("pred_answer", "answer"),
        ("generated_report", "reference_report"),
        ("output", "expected_output"),
    ],
)
def test_a_mark_gives_a_name_its_side(saved, candidate, reference):
    fields = {reference: CAPTIONS, "question": PROMPTS, candidate: GUESSES}
    given = saved(rows_of(id=NUMBERS, **fields))
    assert both(given) == both(given, given) == (GUESSES, CAPTIONS)


def test_any_other_field_of_sentences_rivals_a_neutral_name(saved):
    given = saved(rows_of(id=NUMBERS, caption=PROMPTS, second_opinion=CAPTIONS))
    by_id = dict(zip(NUMBERS, GUESSES, strict=True))
    with pytest.raises(InputError, match="any of 'caption', 'second_opinion'"):
        both(by_id, given)
    assert both(by_id, given, reference_field="second_opinion") == (GUESSES, CAPTIONS)


@pytest.mark.parametrize("place", [0, 99])
def test_a_rival_that_is_blank_at_first(saved, monkeypatch, place):
    monkeypatch.setattr(files, "BLOCK", 256)
    rivals = ["a cat on a sofa" if n == place else None for n in range(100)]
    given = saved(rows_of(id=range(100), caption=["a dog"] * 100, blip=rivals))
    with pytest.raises(InputError, match="any of 'caption', 'blip'"):
        both(given, {n: ["a"] for n in range(100)})


def test_a_field_to_carry_that_starts_late(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "BLOCK", 256)
    monkeypatch.setattr(readers.columns, "BATCH_ITEMS", 8)
    records = [{"pred": "a", "ref": "b"}] * 99 + [{"pred": "a", "ref": "b", "seed": 3}]
    path = write(tmp_path, "a.jsonl", json_lines(records))
    assert stream_items(path, None, columns=["seed"]).columns == {"seed": [None] * 99 + [3]}
    with pytest.raises(InputError, match="no field 'sead'"):
        stream_items(path, None, columns=["sead"])


def test_records_of_one_id_add_up_their_references(saved):
    records = rows_of(img_id=[1, 2, 1], sentences=[["a", "b"], ["c"], ["b", "d"]])
    assert both({1: "x"}, saved(records))[1] == [["a", "b", "b", "d"]]
    with_candidates = [record | {"pred": f"x{record['img_id']}"} for record in records]
    assert both(saved(with_candidates)) == (["x1", "x2"], [["a", "b", "b", "d"], ["c"]])


@pytest.mark.parametrize("duplicates", ["error", "first", "last"])
@pytest.mark.parametrize("references", [["a", "b"], [["a", "c"], ["b", "c"]]])
def test_two_items_with_one_id_are_never_merged(saved, duplicates, references):
    given = saved(rows_of(id=[0, 0], pred=["x", "y"], refs=references))
    with pytest.raises(InputError, match=r"another candidate and other references.*'#'"):
        both(given, duplicates=duplicates)
    assert both(given, id_field="#")[0] == ["x", "y"]


def test_rows_that_disagree_on_a_field_give_no_group(saved):
    rows = rows_of(id=[1, 1, 2, 2], caption="abcd", style=["plain", "wordy", "", "plain"])
    found = load_items({1: "x", 2: "y"}, saved(rows), columns=["style"])
    assert found.columns == {"style": [["plain", "wordy"], "plain"]}
    with pytest.raises(InputError, match="style"):
        capscore.score({1: "x", 2: "y"}, saved(rows), "rouge-l", by="style")


def test_the_one_field_of_text_that_holds_the_other_sides_ids(saved):
    by_name = dict(zip(FILES, GUESSES, strict=True))
    for others in {}, {"id": NUMBERS}, {"image_id": [1, 1, 2], "ref_id": NUMBERS}:
        references = saved(rows_of(**others, photo=FILES, captions=CAPTIONS)[::-1])
        assert both(by_name, references) == (GUESSES, CAPTIONS)
    candidates = saved(rows_of(photo=FILES, caption=GUESSES))
    assert both(candidates, dict(zip(FILES, CAPTIONS, strict=True))) == (GUESSES, CAPTIONS)


def test_a_field_that_holds_the_ids_by_chance_or_beside_another_is_not_taken(saved):
    counted = saved(rows_of(id=FILES, rank=NUMBERS, captions=CAPTIONS))
    with pytest.raises(InputError, match="no references for 3 of the 3"):
        both(dict(zip(NUMBERS, GUESSES, strict=True)), counted)
    two = saved(rows_of(left=FILES, right=FILES[::-1], captions=CAPTIONS))
    with pytest.raises(InputError, match="could it be 'left' or 'right'"):
        both(dict(zip(FILES, GUESSES, strict=True)), two)


@pytest.mark.parametrize(("second", "options"), [("qid", {}), ("turn", {"id_field": "video+turn"})])
@pytest.mark.parametrize("wrap", [str, lambda text: [text], lambda text: {"answer": text}])
def test_an_id_in_two_levels(saved, second, options, wrap):
    references = saved(rows_of(video=[5, 5, 6], **{second: [1, 3, 1]}, answer=CAPTIONS)[::-1])
    first, other, last = map(wrap, GUESSES)
    nested = {"5": {"1": first, "3": other}, "6": {"1": last}}
    assert both(nested, references, **options) == (GUESSES, CAPTIONS)
    known = readers.load_references(references, ReadOptions(**options))
    batch, _ = readers.match_candidates(nested, known, ReadOptions(**options), repeats=True)
    assert list(batch.references) == CAPTIONS


def test_an_id_of_a_key_and_a_field(saved):
    turns = rows_of(turn=[1, 3, 1], answer=CAPTIONS)
    candidates = saved(rows_of(video=[5, 5, 6], turn=[1, 3, 1], pred=GUESSES))
    found = both(candidates, {5: turns[:2], 6: turns[2:]}, id_field="video+turn")
    assert found == (GUESSES, CAPTIONS)


def test_several_splits(saved):
    splits, languages = ["testA", "val", "testB"], ["en", "en", "de"]
    given = saved(rows_of(split=splits, language=languages, pred=GUESSES, refs=CAPTIONS))
    assert both(given, split=("testA", "testB"))[0] == GUESSES[::2]
    assert both(given, split=("testA", "testB", "language=de"))[0] == GUESSES[2:]
    with pytest.raises(InputError, match="no split 'tsetB'"):
        both(given, split=("testA", "tsetB"))
    with pytest.raises(InputError, match="FIELD=VALUE"):
        both(given, split=("val", "de"))
    assert ReadOptions(split=("testA", "testB")).split_name == "testA+testB"
    assert ReadOptions().split_name is None


def test_an_empty_reference_between_separators_counts(saved):
    given = saved(rows_of(pred=["x"], refs=["a |  | b |"]))
    assert both(given, reference_separator="|")[1] == [["a", "", "b"]]


def test_a_target_that_names_the_field_with_the_references(saved):
    def log(**records):
        guesses = [[guess] for guess in GUESSES]
        return saved(
            rows_of(doc_id=NUMBERS, target=["answer"] * 3, filtered_resps=guesses, **records)
        )

    right = rows_of(answer=CAPTIONS, pred=GUESSES)
    assert both(log(coco_Bleu_4=right, coco_CIDEr=right)) == (GUESSES, CAPTIONS)
    given = log(doc=right[::-1], coco_CIDEr=right)
    with pytest.raises(InputError, match=r"'doc\.answer', 'coco_CIDEr\.answer'"):
        both(given)
    assert both(given, reference_field="coco_CIDEr.answer") == (GUESSES, CAPTIONS)


@pytest.mark.parametrize("scale", [0, 2])
def test_decimal_ids(tmp_path, scale):
    ids = arrow.array(map(Decimal, NUMBERS), arrow.decimal128(20, scale))
    frame = arrow.table({"image_id": ids, "pred": GUESSES})
    parquet.write_table(frame, tmp_path / "a.parquet")
    for given in frame, frame.to_pandas(), tmp_path / "a.parquet":
        assert load_items(given, BY_ID)[:3] == (NUMBERS, GUESSES, CAPTIONS)


def test_a_dask_frame_is_computed():
    frames = pytest.importorskip("dask.dataframe")
    frame = frames.from_pandas(pandas.DataFrame({"id": NUMBERS, "pred": GUESSES}), npartitions=2)
    assert both(frame, BY_ID) == both(frame.pred, CAPTIONS) == (GUESSES, CAPTIONS)


def test_a_lazy_frame_of_polars_is_collected():
    polars = pytest.importorskip("polars")
    assert both(polars.LazyFrame({"pred": GUESSES, "refs": CAPTIONS})) == (GUESSES, CAPTIONS)


@pytest.mark.parametrize("gap", ["NA", "nan", "NULL", "None", r"\N"])
def test_a_word_for_an_empty_cell_is_no_reference_beside_a_sentence(saved, gap):
    firsts, seconds = ["a dog runs", "a red sign", "zero"], [gap, "a sign to stop", gap]
    found = both(saved(rows_of(pred=GUESSES, ref_1=firsts, ref_2=seconds)))
    assert found == (GUESSES, [["a dog runs"], ["a red sign", "a sign to stop"], ["zero", gap]])


def test_a_file_name_under_a_sides_name_is_no_caption(saved):
    masks = [f"masks/{number}.png" for number in NUMBERS]
    candidates = saved(rows_of(image_id=NUMBERS, caption=GUESSES, output=masks))
    references = saved(rows_of(image_id=NUMBERS, captions=CAPTIONS, gt=masks), "b")
    assert both(candidates, references) == (GUESSES, CAPTIONS)


def test_a_picture_beside_its_file_name_is_no_id(saved):
    pictures = [{"bytes": "abc", "path": None}] * 3
    references = saved(rows_of(filename=FILES, captions=CAPTIONS, image=pictures)[::-1])
    assert both(dict(zip(FILES, GUESSES, strict=True)), references) == (GUESSES, CAPTIONS)
