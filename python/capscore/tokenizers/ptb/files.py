"""A whole file's tokens, as the Java tool prints them: with punctuation, and in their own case.

Unlike a caption's, a line's tokens can depend on the next line, and on being the last.
"""

import re
from functools import cache

from capscore.tokenizers.ptb.characters import BLANK, shape
from capscore.tokenizers.ptb.rules import FILE_RULES, FIRM_ABBREVIATION, NEW_SENTENCE, Rule
from capscore.tokenizers.ptb.scanner import longest, rules_from
from capscore.tokenizers.ptb.words import CONTRACTIONS, SPECIAL

# Most text is plain words, commas and full stops, and a run of those needs no rules. The bound
# limits the memory that the pattern keeps for backtracking.
_plain_run = re.compile(
    f"(?:(?!(?i:{'|'.join(CONTRACTIONS)})[^A-Za-z])"
    f"(?:[A-Za-z]+,?|(?!(?i:{'|'.join(sorted(SPECIAL))})\\.)[A-Za-z]+\\.(?! \\.))"
    f"[ \n]+(?![ \t\xa0{BLANK}])){{1,1000}}",
    re.ASCII,
).match
_new_sentence = re.compile(NEW_SENTENCE, re.DOTALL).match


@cache
def _rules_from(character: str) -> list[Rule]:
    return [*rules_from(character), *(rule for rule in FILE_RULES if character in rule.first)]


def scan_file(text: str) -> list[str]:
    """All tokens of `text`. Each end of a line is the token LF."""
    view = shape(text.replace("\u2028", "\v").replace("\u2029", "\v"))
    asleep: dict[Rule, int] = {}
    tokens: list[str] = []
    start = 0
    while start < len(text):
        run = _plain_run(view, start)
        if run:
            spaced = run[0].replace(",", " ,").replace(".", " .").replace("\n", " \n ")
            tokens += filter(None, spaced.split(" "))
            start = run.end()
            continue
        winner, end = longest(_rules_from(view[start]), view, start, asleep, plain=False)
        token = winner.action(text[start:end]) if winner else ""
        if token:
            tokens.append(token)
        if winner is FIRM_ABBREVIATION and _ends_sentence(text, view, end):
            tokens.append(".")
        start = end
    return tokens


def _ends_sentence(text: str, view: str, end: int) -> bool:
    found = _new_sentence(view, end)
    if found is None:
        return False
    return found["initial"] is None or text[found.start("initial")].isupper()
