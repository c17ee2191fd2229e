"""Google's rouge-score: `from capscore.compat.rouge_score import rouge_scorer, scoring`."""

from capscore.compat.rouge_score import rouge_scorer, scoring
from capscore.compat.rouge_score.rouge_scorer import RougeScorer
from capscore.compat.rouge_score.scoring import Score

__all__ = ["RougeScorer", "Score", "rouge_scorer", "scoring"]
