"""The length of the candidates."""

from capscore.metrics.text import TextBatch, TextMetric


class Length(TextMetric):
    """The number of words in a candidate, as whitespace parts them."""

    needs_references = False
    percent = False
    higher_is_better = None

    def score_batch(self, batch: TextBatch) -> list[int]:
        return [len(candidate.split()) for candidate in batch.candidates]
