"""Tokenizers for text that is already tokenized."""

from capscore.tokenizers.base import Tokenizer

TOKENIZERS = (Tokenizer("whitespace", "whitespace"), Tokenizer("verbatim", "verbatim"))
