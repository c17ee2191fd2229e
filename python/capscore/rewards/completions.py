"""From what a model wrote, in a string or in chat messages, to the caption that is scored."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from capscore.errors import InputError, warn
from capscore.rewards.caller import calling_trainer

_OPEN, _CLOSE = "<think>", "</think>"
# The tags of other models, which mean the same.
_OTHER_TAGS = r"(?i)<(/?)(?:\w+:)?(?:think|thinking|thought|reasoning)>|[\[◁](/?)think[\]▷]"
_ROLES = ("assistant", "user", "system", "developer", "tool", "function", "ipython", "environment")
# Where parsers of responses put the reasoning that they have taken out of a message's content.
_REASONING_KEYS = ("reasoning_content", "reasoning", "thinking")


def answer(text: str) -> str:
    """What is inside the last `<answer>`, or else the text without its reasoning.

    Either opening tag may be in the prompt, and `</answer>` may have been cut off. Reasoning that
    is never closed runs to the end, and takes any `<answer>` with it.
    """
    text = _with_usual_tags(text)
    if "<" not in text:
        return text.strip()
    *closed, last = text.split(_CLOSE)
    # A part that is closed but never opened is reasoning from its start.
    outside = [part.partition(_OPEN)[0] for part in closed if _OPEN in part]
    spoken = " ".join([*outside, last.partition(_OPEN)[0]])
    if "</answer>" in spoken:
        spoken = spoken.rpartition("</answer>")[0]
    return spoken.rpartition("<answer>")[2].strip()


def _with_usual_tags(text: str) -> str:
    # Most captions have no tag, and a training step should not wait for them.
    if "<" in text or "[" in text or "◁" in text:
        return re.sub(_OTHER_TAGS, r"<\1\2think>", text)
    return text


def text_of(completion: Any) -> str:
    """A string as it is, or the content of the assistant's last message, even if that is empty."""
    if isinstance(completion, str):
        return completion
    message = _last_of_assistant(completion)
    if "content" not in message and message.keys().isdisjoint(("tool_calls", *_REASONING_KEYS)):
        raise InputError(f"the assistant's message must have a 'content', but is {message!r:.80}")
    content = message.get("content")
    if isinstance(content, str | None):
        return content or ""
    if not isinstance(content, list | tuple):
        raise InputError(f"a message's content must be a string or a list, not {content!r:.60}")
    return "".join(map(_text_of_part, content))


def _last_of_assistant(completion: Any) -> Mapping[str, Any]:
    messages = [completion] if isinstance(completion, Mapping) else completion
    if not isinstance(messages, Sequence) or not all(isinstance(m, Mapping) for m in messages):
        raise InputError(
            f"a completion must be a string or chat messages, not {completion!r:.60}. For token "
            "ids, use Reward."
        )
    if not messages:
        return {"content": ""}
    for message in reversed(messages):
        role = message.get("role", "assistant")
        if role == "assistant":
            return dict(message)
        if role not in _ROLES:
            raise InputError(
                f"a message has the unknown role {role!r:.40}. Give what the model wrote the role "
                "'assistant', or pass it as a string."
            )
    raise InputError(f"a completion has no message with the role 'assistant': {completion!r:.80}")


def _text_of_part(part: Any) -> str:
    """Pictures, reasoning and other parts that are not text give nothing."""
    if isinstance(part, Mapping):
        if part.get("type", "text") not in ("text", "output_text"):
            return ""
        if isinstance(part.get("text"), str):
            return str(part["text"])
    raise InputError(
        f"a part of a message must be like {{'type': 'text', 'text': 'a dog'}}, not {part!r:.60}"
    )


def still_reasoning(
    completions: Sequence[Any],
    prompts: Sequence[Any],
    token_ids: Sequence[Any],
    opened: bool | None,
) -> list[bool]:
    """For each completion, whether its prompt opened reasoning that it never closes.

    `opened` says whether the prompts do that. If it is None, each prompt is looked at. A prompt
    or a row of `token_ids` is None if the caller did not pass it.
    """
    trainer = calling_trainer()
    unfinished = []
    for completion, prompt, ids in zip(completions, prompts, token_ids, strict=True):
        is_open = _opens_reasoning(prompt, completion, trainer) if opened is None else opened
        if is_open and trainer is not None and ids is not None:
            # TRL may have parsed the tags out of the message, but they are still in the ids.
            unfinished.append(_CLOSE not in _with_usual_tags(trainer.processing_class.decode(ids)))
        else:
            unfinished.append(is_open and not _closes_reasoning(completion))
    return unfinished


def _closes_reasoning(completion: Any) -> bool:
    if _CLOSE in _with_usual_tags(text_of(completion)):
        return True
    is_chat = not isinstance(completion, str)
    return is_chat and any(map(_last_of_assistant(completion).get, _REASONING_KEYS))


def _opens_reasoning(prompt: Any, completion: Any, trainer: Any) -> bool:
    seen = prompt if prompt is None or isinstance(prompt, str) else _render(prompt, trainer)
    if seen is None:
        text = text_of(completion)
        if _CLOSE in text and _OPEN not in text:
            warn(
                "a completion closes reasoning that it did not open, and the reward cannot see "
                "what the model was prompted with. If that opens <think>, pass "
                "reasoning_opened=True, so that a completion which never closes it earns nothing."
            )
        return False
    before, tag, after = _with_usual_tags(seen).rpartition(_OPEN)
    if not tag or _CLOSE in after:
        return False
    # A tag in the middle of a line is part of an instruction, unless a turn's marker precedes it.
    return not after.strip() or not before or before.endswith(("\n", "|>", "｜>"))


def _render(messages: Any, trainer: Any) -> str | None:
    """The text that the model continues, or None if only an unknown chat template can tell."""
    if not isinstance(messages, list | tuple) or not messages:
        return None
    if trainer is None:
        is_begun = isinstance(messages[-1], Mapping) and messages[-1].get("role") == "assistant"
        return text_of(messages[-1]) if is_begun else None
    try:
        rendered = trainer.processing_class.apply_chat_template(
            messages,
            chat_template=getattr(trainer, "chat_template", None),
            add_generation_prompt=True,
            tokenize=False,
            **getattr(trainer, "chat_template_kwargs", {}),
        )
    except Exception:  # A template may raise anything, and the trainer may prepare its messages.
        return None
    return str(rendered)
