"""Applies the rules to a text: longest match first, from left to right."""

import re
from functools import cache
from operator import add

from capscore.tokenizers.ptb.characters import BLANK, shape
from capscore.tokenizers.ptb.rules import ANY, RULES, Rule, folded, is_listed
from capscore.tokenizers.ptb.words import CONTRACTIONS

# Below this, retrying a rule costs less than compiling the pattern that avoids it.
_SHORT = 200
_LINE_ENDS = dict.fromkeys(map(ord, "\n\r\v\f\u2028\u2029"), " ")
_PUNCTUATION = frozenset([".", "?", "!", ",", ":", ";", "-", "--", "...", "'", "''", "`", "``"])
_lone_word = re.compile(f"([A-Za-z]+) [ \t\xa0{BLANK}]*").match


@cache
def rules_from(character: str) -> list[Rule]:
    return [rule for rule in RULES if rule.first is ANY or character in rule.first]


def scan(text: str, *, cased: bool = False) -> list[str]:
    """All tokens of `text`, punctuation included, in lower case unless `cased`."""
    if not text.isprintable():
        text = text.translate(_LINE_ENDS)
    # Rules look ahead. They see a neutral word where Stanford's would see the next caption.
    view = shape(text) + " x"
    lower = folded(view)
    present = {*view, *map(add, lower, lower[1:])}
    plain = view.isascii() and not ("&" in present and ";" in present)
    candidates: dict[str, list[Rule]] = {}
    asleep: dict[Rule, int] = {}
    tokens = []
    start = 0
    while start < len(text):
        if (word := _lone_word(view, start)) and (token := word[1].lower()) not in CONTRACTIONS:
            tokens.append(text[start : word.end(1)] if cased else token)
            start = word.end()
            continue
        first = view[start]
        if first not in candidates:
            candidates[first] = [
                rule
                for rule in rules_from(first)
                if not rule.needs or not present.isdisjoint(rule.needs)
            ]
        winner, end = longest(candidates[first], view, start, asleep, plain)
        if winner and (token := winner.action(text[start:end])):
            tokens.append(token if cased else token.lower())
        start = end
    return tokens


def longest(
    rules: list[Rule], view: str, start: int, asleep: dict[Rule, int], plain: bool
) -> tuple[Rule | None, int]:
    """The rule that wins at `start`, and where its token ends. Without one, skip a character."""
    winner, end, reach = None, start + 1, start
    for rule in rules:
        if asleep and asleep.get(rule, 0) > start:
            continue
        found = (rule.match_plain if plain else rule.match)(view, start)
        if found is None:
            if (
                rule.barren
                and len(view) > _SHORT
                and (barren := re.compile(rule.barren, re.DOTALL).match(view, start))
            ):
                asleep[rule] = barren.end()
        elif found.end() > reach and (not rule.listed or is_listed(found["word"], rule.listed)):
            winner, reach = rule, found.end()
            end = found.start("ahead") if rule.looks_ahead and found["ahead"] else reach
    return winner, end


def without_punctuation(tokens: list[str]) -> str:
    """Join what pycocoevalcap keeps. It means to drop brackets too, but looks for `-LRB-`."""
    if tokens:
        tokens = [*tokens[:-1], tokens[-1].rstrip()]
    return " ".join([token for token in tokens if token not in _PUNCTUATION])
