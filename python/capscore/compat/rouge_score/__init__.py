"""Google's rouge-score: `from capscore.compat.rouge_score import rouge_scorer, scoring`.

`RougeScorer` has `rouge1` to `rouge9`, `rougeL` and `rougeLsum`, with stemming, a tokenizer of your
own and `score_multi`. `split_summaries=True` still needs nltk and its `punkt_tab` data. The
`BootstrapAggregator` of `scoring` makes the same draws after the same `numpy.random.seed`.

Unlike the original, it refuses a string for `targets`, and warns of text that is mostly not a-z.
"""

from capscore.compat.rouge_score import rouge_scorer, scoring
from capscore.compat.rouge_score.rouge_scorer import RougeScorer
from capscore.compat.rouge_score.scoring import Score

__all__ = ["RougeScorer", "Score", "rouge_scorer", "scoring"]
