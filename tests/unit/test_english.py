import gzip
import warnings

import pytest

import capscore
from capscore.metrics._english import warn_unless_english
from capscore.readers import load_items
from shared_data import RECORDED_SETS, recorded, shared


def warns(captions):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        warn_unless_english(captions.__getitem__, len(captions))
    return len(caught) == 1


@pytest.mark.filterwarnings("ignore:.*script without spaces")
@pytest.mark.parametrize("metric", ["meteor", "meteor-2005"])
@pytest.mark.parametrize(
    "caption",
    [
        "Zwei kleine Kinder spielen auf einer grünen Wiese neben einem alten Baum",
        "两个孩子在草地上放风筝",
        "Двое детей запускают воздушного змея на зелёном лугу возле реки",
    ],
)
def test_one_warning_a_call(metric, caption):
    with pytest.warns(capscore.CapscoreWarning, match="not look like English") as caught:
        capscore.score([caption] * 3, [[caption]] * 3, metric)
    assert sum("English" in str(warning.message) for warning in caught) == 1


@pytest.mark.parametrize(
    "caption", ["", "17 4 902 33", "lft guy", "Ngozi Okonjo-Iweala greets Jacinda Ardern in Davos"]
)
def test_little_evidence_gives_no_warning(caption):
    assert not warns([caption])


def test_real_german_and_chinese():
    german = gzip.decompress(shared("data/formats/multi30k.1.de.gz").read_bytes()).decode()
    chinese = shared("data/formats/flickr8k-chinese.txt").read_text(encoding="utf-8")
    for lines in german.splitlines(), [line.split(" ")[1] for line in chinese.splitlines()]:
        assert all(warns(lines[start : start + 20]) for start in range(0, 1000, 20))


@pytest.mark.parametrize("name", RECORDED_SETS[3:])
def test_no_slice_of_real_english(name):
    items, _ = load_items(*recorded(name)[:2])
    captions = [caption for group in items.references for caption in group]
    for size in 1, 5, 50:
        starts = range(0, len(captions), len(captions) // 400 + 1)
        assert not any(warns(captions[start : start + size]) for start in starts)
