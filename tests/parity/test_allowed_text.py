"""`allow=` scores stopped text as pycocoevalcap does."""

import shutil

import pytest

import capscore
from doubtful import FAULTS

pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")


@pytest.mark.parametrize("fault", [f for f in FAULTS if f.allow != "table"], ids=lambda f: f.name)
def test_the_numbers_are_pycocoevalcaps(fault):
    pytest.importorskip("pycocoevalcap")
    if not shutil.which("java"):
        pytest.skip("pycocoevalcap's tokenizer needs Java")
    from pycocoevalcap.bleu.bleu import Bleu
    from pycocoevalcap.cider.cider import Cider
    from pycocoevalcap.rouge.rouge import Rouge
    from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer

    rows = fault.rows()
    raw = {row["id"]: [row["candidate"], *row["references"]] for row in rows}
    tokens = PTBTokenizer().tokenize({id_: [{"caption": t} for t in raw[id_]] for id_ in raw})
    sides = (
        {id_: own[1:] for id_, own in tokens.items()},
        {id_: own[:1] for id_, own in tokens.items()},
    )
    expected = [*Bleu(4).compute_score(*sides, verbose=0)[0], Rouge().compute_score(*sides)[0]]
    # pycocoevalcap's CIDEr fails if no reference has a word.
    expected.append(0 if fault.name == "empty references" else Cider().compute_score(*sides)[0])
    found = capscore.score(rows, metrics="bleu,rouge-l,cider", allow=fault.allow)
    assert list(found.values()) == pytest.approx(expected, abs=1e-12)
