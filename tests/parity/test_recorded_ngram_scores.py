import numpy as np
import pytest

import capscore
from shared_data import RECORDED_SETS, recorded


@pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")
@pytest.mark.parametrize("name", RECORDED_SETS)
def test_bleu_rouge_and_cider_equal_pycocoevalcap(name):
    candidates, references, expected = recorded(name)
    result = capscore.score(candidates, references, ["bleu", "rouge-l", "cider"])
    assert result.ids == expected["ids"]
    assert list(result) == ["BLEU-1", "BLEU-2", "BLEU-3", "BLEU-4", "ROUGE-L", "CIDEr"]
    for key in result:
        assert result[key] == pytest.approx(expected["scores"][key], abs=1e-12)
        np.testing.assert_allclose(result.per_item[key], expected["per_item"][key], 0, 1e-12)
