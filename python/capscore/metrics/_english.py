"""What the metrics that rest on English word lists take for an English word."""

from capscore import resources


def in_lexicon(word: str) -> bool:
    lexicon = resources.lexicon()
    return word in lexicon or lexicon.is_function_word(word) or bool(lexicon.synsets(word))
