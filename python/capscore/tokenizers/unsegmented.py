"""The `char` tokenizer, for scripts that put no spaces between words."""

import regex

from capscore.tokenizers.base import Tokenizer

_SCRIPTS = (
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Bopomofo}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
    "ーｰ〆]"
)
_CHARACTER = rf"[{_SCRIPTS}&&[\p{{L}}\p{{Nl}}]][\p{{M}}ﾞﾟ]*"
_RUN = rf"(?:[[\p{{L}}\p{{N}}]--[{_SCRIPTS}--\d]]\p{{M}}*)+"
_tokens = regex.compile(rf"(?V1){_CHARACTER}|{_RUN}(?:(?:['’-]|(?<=\d)[.,:](?=\d)){_RUN})*").findall


def _chunks(texts: list[str]) -> list[str | None]:
    return [" ".join(_tokens(text.lower())) for text in texts]


TOKENIZERS = (Tokenizer("char", "whitespace", _chunks),)
