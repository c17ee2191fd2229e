"""`compute_metrics` for Hugging Face's `Seq2SeqTrainer`."""

from collections.abc import Callable, Iterable, Sequence, Sized
from itertools import chain, islice
from typing import Any

import capscore
from capscore.errors import InputError
from capscore.integrations._labels import Labels
from capscore.integrations._scoring import by_id, check_options, flatten
from capscore.readers import load_references
from capscore.rewards.caller import calling_trainer

__all__ = ["compute_metrics"]

Rows = list[list[int]]

_NEEDS_GENERATION = (
    "compute_metrics needs generated token ids, and a label for each row. Use Seq2SeqTrainer with "
    "predict_with_generate=True, and generate one caption for each row."
)


def compute_metrics(
    decoder: Any,
    references: Any = None,
    metrics: Any = None,
    *,
    labels: Iterable[str] | None = None,
    strip_prompt: bool = True,
    **options: Any,
) -> Callable[[Any], dict[str, float]]:
    """Make the function that scores a trainer's generated ids.

    `decoder` is the model's tokenizer or processor. `references` has a list of captions for each
    row of the evaluation set, in its order; without them, each row's label is its one reference.
    A row is recognised by its label, which is one of its references or else is given in `labels`.
    So another data set is an error, as is another order that the labels cannot undo.

    A decoder-only model repeats its prompt, which is cut off. The trainer passes the prompts if
    its arguments have `include_for_metrics=["inputs"]`. Set `strip_prompt` to false if the
    predictions hold none. `metrics` and the other options are those of `score`.
    """
    if not hasattr(decoder, "batch_decode"):
        raise InputError(f"decoder must be a tokenizer or a processor, not {decoder!r:.60}")
    if references is None and (labels is not None or options.get("by") is not None):
        raise InputError("labels= and by= describe the references. Give those too.")
    check_options(metrics, references, options)
    known = None if references is None else load_references(references, options.get("read"))
    pairing = None if known is None else _labels_of(known.captions, labels, decoder)

    def compute(output: Any) -> dict[str, float]:
        trainer = calling_trainer()
        candidates, targets = _read(output, decoder, trainer, strip_prompt)
        if known is None or pairing is None:
            sides = candidates, [[target] for target in targets]
        else:
            rows = pairing.rows_of_items(targets, reordered=_groups_by_length(trainer))
            sides = by_id(known.ids, [candidates[row] for row in rows]), references
        return flatten(capscore.score(*sides, metrics, **options))

    return compute


def _labels_of(
    references: Sequence[Sequence[str]], labels: Iterable[str] | None, decoder: Any
) -> Labels:
    """Each item's possible labels, both as written and as they come back from the tokenizer."""
    for row, own in enumerate(references):
        if len(own) == 0:
            raise InputError(f"row {row} has no references. Give it at least one.")
    groups = references if labels is None else [[label] for label in labels]
    texts = list(chain.from_iterable(groups))
    if len(groups) != len(references) or not all(isinstance(text, str) for text in texts):
        raise InputError(f"labels must hold a string for each of the {len(references):,} rows")
    tokenizer = getattr(decoder, "tokenizer", decoder)
    if not callable(tokenizer):
        return Labels(groups)
    encoded = tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"]
    decoded = iter(_decode(decoder, encoded))
    return Labels([*group, *islice(decoded, len(group))] for group in groups)


def _read(
    output: Any, decoder: Any, trainer: Any, strip_prompt: bool
) -> tuple[list[str], list[str]]:
    """The text of each row's prediction and of its label."""
    predictions, labels = _token_rows(output.predictions), _token_rows(output.label_ids)
    if predictions is None or labels is None or len(predictions) != len(labels):
        raise InputError(_NEEDS_GENERATION)
    if trainer is not None and _takes_likeliest_tokens(trainer):
        raise InputError(_NEEDS_GENERATION)
    if strip_prompt:
        inputs = getattr(output, "inputs", None)
        predictions = _without_prompts(predictions, labels, _token_rows(inputs), decoder, trainer)
    size = _size_of_data_set(trainer)
    return _decode(decoder, predictions[:size]), _decode(decoder, labels[:size])


def _token_rows(array: Any) -> Rows | None:
    """None if `array` holds anything but rows of ids, such as logits or pixels."""
    array = array[0] if isinstance(array, tuple) else array
    if getattr(array, "ndim", None) != 2 or array.dtype.kind not in "iu":
        return None
    return list(array.tolist())


def _unpadded(row: list[int]) -> list[int]:
    """The trainer pads and masks with -100, which is no token."""
    return [token for token in row if token >= 0]


def _decode(decoder: Any, rows: Rows) -> list[str]:
    return list(decoder.batch_decode(list(map(_unpadded, rows)), skip_special_tokens=True))


def _takes_likeliest_tokens(trainer: Any) -> bool:
    """Ids that are made of logits were each predicted from the label's earlier words."""
    generates = getattr(trainer.args, "predict_with_generate", False)
    return trainer.preprocess_logits_for_metrics is not None and not generates


def _groups_by_length(trainer: Any) -> bool:
    """The argument has one name in transformers 4 and another in 5."""
    args = getattr(trainer, "args", None)
    strategy = getattr(args, "train_sampling_strategy", None)
    return strategy == "group_by_length" or bool(getattr(args, "group_by_length", False))


def _size_of_data_set(trainer: Any) -> int | None:
    """On several processes, Seq2SeqTrainer fills its last batches with the first rows again."""
    loader = None if trainer is None else trainer.callback_handler.eval_dataloader
    data_set = getattr(loader, "dataset", None)
    return len(data_set) if isinstance(data_set, Sized) and trainer.args.world_size > 1 else None


def _without_prompts(
    predictions: Rows, labels: Rows, inputs: Rows | None, decoder: Any, trainer: Any
) -> Rows:
    # A decoder-only model is trained on a prompt and a caption, with the prompt's labels masked.
    masked = [next((n for n, token in enumerate(row) if token >= 0), 0) for row in labels]
    if inputs is None:
        repeats_prompt = all(masked) if trainer is None else _is_decoder_only(trainer.model)
        if repeats_prompt:
            raise InputError(
                "a decoder-only model repeats its prompt, which must not be scored. Add "
                "include_for_metrics=['inputs'] to the trainer's arguments, so that it can be cut "
                "off. If the predictions hold no prompt, pass strip_prompt=False."
            )
        return predictions
    whole = list(map(_unpadded, inputs))
    generated = _after(whole, predictions)
    if generated is not None:
        _refuse_given_answers(_decode(decoder, whole), _decode(decoder, labels))
        return generated
    # A subclass of the trainer may generate from the masked part of the inputs alone.
    generated = _after([row[:n] for row, n in zip(whole, masked, strict=True)], predictions)
    return predictions if generated is None else generated


def _is_decoder_only(model: Any) -> bool:
    config = getattr(model, "config", None)
    return config is not None and not getattr(config, "is_encoder_decoder", False)


def _after(prompts: Rows, predictions: Rows) -> Rows | None:
    """What follows each prompt, or None unless every prediction starts with its own."""
    pairs = list(zip(prompts, predictions, strict=True))
    if any(row[: len(prompt)] != prompt for prompt, row in pairs):
        return None
    return [row[len(prompt) :] for prompt, row in pairs]


def _refuse_given_answers(prompts: list[str], labels: list[str]) -> None:
    pairs = zip(map(str.strip, prompts), map(str.strip, labels), strict=True)
    given = sum(1 for prompt, label in pairs if label and prompt.endswith(label))
    if 2 * given > len(labels):
        raise InputError(
            "the inputs end with the labels, so the model was shown the captions that it should "
            "write. For evaluation, give input_ids that hold the prompt alone."
        )
