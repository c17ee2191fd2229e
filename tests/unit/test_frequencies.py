import math
import os
import pickle
import re
import zlib
from collections import defaultdict
from pathlib import Path

import fsspec
import pytest

import capscore
from capscore import CapscoreWarning, DocumentFrequencies, InputError
from capscore.metrics import Cider
from corpora import count, generate

FIRST_FORMAT = Path(__file__).parents[1] / "fixtures" / "format-1.df"
SMALL = [
    ["a heron stands in the river", "a grey bird in the water"],
    ["a kite over the river", "a red kite in the sky"],
    ["two cafés by the water"],
]


def table_of(references, **options):
    return DocumentFrequencies.from_references(references, tokenizer="whitespace", **options)


def cider(candidates, references, df=None, **options):
    return capscore.score(candidates, references, Cider(df=df, **options), tokenizer="whitespace")


@pytest.mark.parametrize(("items", "n"), [(1, 4), (40, 1), (40, 2), (300, 6), (3000, 4)])
@pytest.mark.parametrize("threads", [1, 3])
def test_counts_equal_plain_counting(items, n, threads):
    _, references = generate(items, seed=n)
    references[0].insert(0, "")
    references.insert(items // 2, [""])
    table = table_of(references, n=n, threads=threads)
    assert table.to_dict() == count(references, n)
    assert (table.documents, table.n, table.tokenizer) == (items + 1, n, "whitespace")


def test_merging_equals_counting_on_the_union():
    _, references = generate(2000)
    references[0], references[-1] = ["seen once on each side"], ["seen once on each side"]
    parts = [table_of(references[start : start + 700]) for start in (0, 700, 1400)]
    merged, whole = parts[0].merge(*parts[1:]), table_of(references)
    assert merged.to_dict() == count(references)
    assert merged.to_dict()["once", "on", "each", "side"] == 2
    assert merged.signature == whole.signature != parts[0].signature


@pytest.mark.parametrize("other", [{"n": 5, "tokenizer": "whitespace"}, {"tokenizer": "ptb"}])
def test_unlike_tables_do_not_merge(other):
    with pytest.raises(InputError, match="one tokenizer and n"):
        table_of(SMALL).merge(DocumentFrequencies.from_references(SMALL, **other))


@pytest.mark.filterwarnings("ignore:.*full stops")
@pytest.mark.parametrize("n", [1, 2, 4])
def test_a_subset_scores_as_in_the_set_that_was_counted(n):
    candidates, references = generate(500)
    whole = cider(candidates, references, n=n).per_item["CIDEr"]
    part = cider(candidates[7:9], references[7:9], table_of(references), n=n)
    assert part.per_item["CIDEr"].tolist() == whole[7:9].tolist()


def test_words_that_only_the_table_and_the_candidate_have_get_their_weight():
    table = table_of([["heron"], ["heron"], ["heron"], ["kite"]])
    common, rare = (cider([f"kite {word}"], [["kite"]], table)["CIDEr"] for word in ("heron", "x"))
    assert common > rare > 0


def test_the_signature_tells_tables_apart():
    counts = count(SMALL)
    tables = [
        table_of(SMALL),
        DocumentFrequencies.from_mapping(counts, 4),
        DocumentFrequencies.from_mapping({**counts, ("in", "the"): 3}, 3),
        DocumentFrequencies.from_mapping({**counts, ("in", "the"): 0, ("the", "in"): 2}, 3),
    ]
    signatures = [cider(["a kite"], [["a kite"]], table).signature for table in tables]
    assert len(set(signatures)) == 4
    assert DocumentFrequencies.from_mapping(counts, 3.0).signature in signatures[0]


def test_a_mapping_need_not_hold_the_prefixes_of_its_ngrams():
    counts = {("a", "b", "c", "d"): 3.0, ("b", "c"): 1.0}
    assert DocumentFrequencies.from_mapping({**counts, ("e",): 0.0}, 5).to_dict() == counts


@pytest.mark.parametrize(
    ("counts", "documents", "message"),
    [
        ({"a dog": 1}, 3, "tuple of strings"),
        ({(1, 2): 1}, 3, "tuple of strings"),
        ({("a",): 1.5}, 3, "whole number"),
        ({("a",): -1}, 3, "whole number"),
        ({("a",): float("nan")}, 3, "whole number"),
        ({("a",): 1}, 11.63, "not its logarithm"),
        ({("a",): 1}, 0, "from 1 up"),
        ({("a",): 4}, 3, "counted in 4 items, but there are only 3"),
        ([("a",)], 3, "must map"),
    ],
)
def test_bad_mappings_are_refused(counts, documents, message):
    with pytest.raises(InputError, match=message):
        DocumentFrequencies.from_mapping(counts, documents)


def test_saving_and_pickling_keep_everything(tmp_path):
    candidates, references = generate(2000)
    table = table_of(references)
    table.save(tmp_path / "table.df")
    loaded = DocumentFrequencies.load(tmp_path / "table.df")
    loaded.save(tmp_path / "table.df")
    for copy in (loaded, pickle.loads(pickle.dumps(loaded)), pickle.loads(pickle.dumps(table))):
        assert (copy.signature, copy.tokenizer) == (table.signature, "whitespace")
        assert copy.to_dict() == table.to_dict()
        assert cider(candidates, references, copy) == cider(candidates, references)


def test_a_file_of_the_first_format_still_loads():
    table = DocumentFrequencies.load(FIRST_FORMAT)
    assert (table.to_dict(), table.signature) == (count(SMALL), table_of(SMALL).signature)
    # Listing the counts uses no hash function, but scoring does.
    candidates = ["a bird in the river", "a red kite in the water", "cafés by the river"]
    assert cider(candidates, SMALL, table) == cider(candidates, SMALL, table_of(SMALL))


def test_any_damage_is_refused(tmp_path):
    sound, path = FIRST_FORMAT.read_bytes(), tmp_path / "damaged.df"
    flipped = (sound[:at] + bytes([sound[at] ^ 4]) + sound[at + 1 :] for at in range(0, 900, 7))
    for content in [*flipped, *(sound[:size] for size in (0, 3, 8, 15, 40, -1)), sound + b"\0"]:
        path.write_bytes(content)
        with pytest.raises(InputError, match=r"damaged\.df"):
            DocumentFrequencies.load(path)


def test_a_wrong_file_with_a_right_checksum_is_refused_or_harmless(tmp_path):
    sound, refused = FIRST_FORMAT.read_bytes(), 0
    for at in range(16, len(sound), 4):
        body = sound[16:at] + b"\xff\xff\xff\x7f" + sound[at + 4 :]
        path = tmp_path / f"{at}.df"
        path.write_bytes(sound[:12] + zlib.crc32(body).to_bytes(4, "little") + body)
        try:
            table = DocumentFrequencies.load(path)
        except InputError:
            refused += 1
        else:
            assert table.to_dict()
    assert refused > len(sound) // 8


def test_a_newer_format_is_refused(tmp_path):
    sound = FIRST_FORMAT.read_bytes()
    (tmp_path / "new.df").write_bytes(sound[:8] + b"\2\0\0\0" + sound[12:])
    with pytest.raises(InputError, match=r"format 2.*Upgrade capscore"):
        DocumentFrequencies.load(tmp_path / "new.df")


@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_old_pickles_load(tmp_path, protocol):
    counts = defaultdict(float, count(SMALL))
    for name, content in [
        ("a.p", {"document_frequency": counts, "ref_len": 3}),
        ("coco-val-df.p", counts),
    ]:
        (tmp_path / name).write_bytes(pickle.dumps(content, protocol))
    assert DocumentFrequencies.load(tmp_path / "a.p").signature == table_of(SMALL).signature
    assert DocumentFrequencies.load(tmp_path / "coco-val-df.p").documents == 40_504


@pytest.mark.parametrize("name", ["bare.p", "coco-val-subset.p", "coco-val-df-mine.p"])
@pytest.mark.parametrize("wrap", [dict, lambda counts: {"document_frequency": counts}])
def test_a_pickle_must_say_how_many_items_it_counts(name, wrap, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    Path(name).write_bytes(pickle.dumps(wrap(count(SMALL))))
    with pytest.raises(InputError, match="does not say how many") as raised:
        DocumentFrequencies.load(name)
    remedy = re.search(r"capscore\..*\)", str(raised.value))[0]
    exec(remedy, {"capscore": capscore, "NUMBER": len(SMALL)})
    assert DocumentFrequencies.load("table.df").signature == table_of(SMALL).signature


@pytest.mark.parametrize("stated", [2, math.log(3)])
def test_a_pickle_that_misstates_its_items_is_refused_until_it_is_told(stated, tmp_path):
    path = tmp_path / "a.p"
    path.write_bytes(pickle.dumps({"document_frequency": count(SMALL), "ref_len": stated}))
    with pytest.raises(InputError, match="Pass as documents="):
        DocumentFrequencies.load(path)
    assert DocumentFrequencies.load(path, documents=3).signature == table_of(SMALL).signature


def test_a_saved_table_cannot_be_given_other_numbers():
    assert DocumentFrequencies.load(FIRST_FORMAT, documents=3, n=4).documents == 3
    for option in {"documents": 9}, {"n": 5}:
        with pytest.raises(InputError, match="was saved with documents=3 and n=4"):
            DocumentFrequencies.load(FIRST_FORMAT, **option)


@pytest.fixture(params=["mapping", "pickle"])
def imported(request, tmp_path):
    def through_a_pickle(counts, documents, **options):
        content = {"document_frequency": counts, "ref_len": documents}
        (tmp_path / "a.p").write_bytes(pickle.dumps(content))
        return DocumentFrequencies.load(tmp_path / "a.p", **options)

    return through_a_pickle if request.param == "pickle" else DocumentFrequencies.from_mapping


@pytest.mark.parametrize("n", [1, 2, 3])
def test_imported_counts_must_reach_the_order_in_use(imported, n):
    looked_up = {("never", "seen", "at", "all"): 0.0}
    table = imported({**count(SMALL, n), **looked_up}, 3)
    with pytest.raises(InputError, match=f"stop at {n}"):
        Cider(df=table)
    assert table.signature == table_of(SMALL, n=n).signature


def test_counts_of_short_references_reach_as_far_as_they_are_said_to(imported):
    references = [["heron", "grey heron"], ["kite"], ["heron"]]
    table = imported(count(references), 3, n=4)
    assert Cider(df=table).signature == Cider(df=table_of(references)).signature


def test_a_pickle_runs_nothing(tmp_path):
    class Maker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    (tmp_path / "a.p").write_bytes(pickle.dumps(Maker()))
    with pytest.raises(InputError, match="could run code"):
        DocumentFrequencies.load(tmp_path / "a.p")
    assert not (tmp_path / "made").exists()


def test_a_few_words_against_a_table_of_ids_warn():
    table = table_of([[f"1 2 {n} 0"] for n in range(12)])
    with pytest.warns(CapscoreWarning, match="token ids"):
        cider(["a dog"], [["a brown dog"]], table)


def test_another_tokenizer_warns():
    table = DocumentFrequencies.from_references(SMALL, tokenizer="13a")
    with pytest.warns(CapscoreWarning, match="'13a', but CIDEr uses 'ptb'"):
        capscore.score(["a kite"], [["a kite"]], Cider(df=table))


def test_cider_refuses_what_is_not_a_table_of_its_orders():
    with pytest.raises(InputError, match="n=4"):
        Cider(df=table_of(SMALL, n=3))
    with pytest.raises(InputError, match=r"DocumentFrequencies\.load"):
        Cider(df="coco-train-idxs")


def test_counting_in_several_rounds():
    """Nine million words take two rounds. Repeating the items multiplies every count."""
    _, references = generate(300)
    times = 9_000_000 // sum(len(text.split()) + 1 for group in references for text in group) + 1
    expected = {ngram: times * items for ngram, items in count(references).items()}
    assert table_of(references * times).to_dict() == expected


def test_a_misspelled_field_is_refused(tmp_path):
    path = tmp_path / "references.json"
    path.write_text('[{"image_id": 1, "caption": "a kite"}]')
    with pytest.raises(capscore.InputError, match="captoin"):
        DocumentFrequencies.from_references(
            path, read=capscore.ReadOptions(caption_field="captoin")
        )


def test_a_table_is_saved_to_a_url_and_loaded_from_one(tmp_path):
    table, folder = table_of(SMALL), f"memory://{tmp_path.name}"
    table.save(f"{folder}/a.df")
    with fsspec.open(f"{folder}/a.p", "wb") as file:
        pickle.dump({"document_frequency": table.to_dict(), "ref_len": 3}, file)
    for name in "a.df", "a.p":
        assert DocumentFrequencies.load(f"{folder}/{name}").signature == table.signature
    with pytest.raises(InputError, match=r"cannot read memory://.*b\.df"):
        DocumentFrequencies.load(f"{folder}/b.df")
