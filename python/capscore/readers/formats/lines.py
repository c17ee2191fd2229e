"""Refusing text that may not be one caption a line, since ids or a header would be scored."""

import re
from itertools import pairwise

from capscore.errors import InputError
from capscore.readers.formats.cells import FILE_NAME_IN_TEXT, PLAINLY_IDS, first_word, kind_of
from capscore.readers.ids import examples, show
from capscore.readers.values import most

_ARTICLES = ("a", "an", "the")
# Captions start alike so often that this many first words never all differ.
_LINES_THAT_SHARE_A_START = 30
_LONGEST_RECORD = 12
# `Figure 3:` is not among these, since a paper's captions start so.
_NUMBERED_LABEL = re.compile(r"(?i)(?:image|video|clip|sample|example|item|caption) #?\d+ ?:")
# Fewer lines may alternate with empty captions by chance.
_FEWEST_SPACED_LINES = 4


def may_start_with_ids(lines: list[str]) -> bool:
    """Whether the first words of these lines, none of which is blank, could be ids."""
    words, rests = zip(*map(first_word, lines), strict=True)
    distinct = len(set(words))
    if distinct < 2 or not most(rests):
        return False
    marked = sum(word.isascii() and kind_of(word) in PLAINLY_IDS for word in words)
    if marked >= 0.9 * len(words):
        return True
    if distinct < len(words) or not all(map(str.isascii, words)):
        return False
    # A sentence starts after an id, while it goes on after a word.
    starts_again = most(first_word(rest)[0].lower() in _ARTICLES for rest in rests)
    return (starts_again and distinct >= 5) or (
        all(rests) and distinct >= _LINES_THAT_SHARE_A_START
    )


def check_lines(sample: list[str], name: str) -> None:
    """Refuse lines that may start with ids, or of which several may make one item."""
    lines = [line.strip() for line in sample if line.strip()]
    if not lines:
        return
    if may_start_with_ids(lines):
        starts = examples(dict.fromkeys(first_word(line)[0] for line in lines))
        raise InputError(
            f"{name}: the lines start with {starts}, which may be ids or words. Say which with "
            "--id-field 1 or --input-format text."
        )
    if _hold_ids(lines):
        raise InputError(
            f"{name}: the lines seem to hold ids beside their captions, as {show(lines[0])} does. "
            "Put each id first, with a tab after it. If all is caption, add --input-format text."
        )
    if _are_spaced(sample):
        raise InputError(
            f"{name}: every second line has no words, as if it only parted the captions. Remove "
            "those lines. If they are empty captions, add --input-format text."
        )
    recurring = _once_in_each_record(lines)
    if recurring:
        raise InputError(
            f"{name}: an item seems to span several lines, with an id or a label such as "
            f"{examples(recurring, 2)} in each block. Put each item on one line, after its id and "
            "a tab. If every line is a caption, add --input-format text."
        )


def _hold_ids(lines: list[str]) -> bool:
    """Whether every line has a file's name or a numbered label, among other words."""
    found = (FILE_NAME_IN_TEXT.search(line) or _NUMBERED_LABEL.match(line) for line in lines)
    return len(lines) > 1 and all(found) and all(" " in line for line in lines)


def _are_spaced(sample: list[str]) -> bool:
    """Whether captions take turns with lines that are blank, or only a rule."""
    has_words = [any(map(str.isalnum, line)) for line in sample]
    count = sum(has_words)
    return (
        count >= _FEWEST_SPACED_LINES
        and all(has_words[: 2 * count : 2])
        and (len(sample) >= 2 * count - 1)
    )


def _form(line: str) -> str:
    """What kind of id a line is, or the label that it starts with, or "" for plain text."""
    label = re.match(r"([A-Za-z][\w ]{0,20}?)[ \d]*:(?:\s|$)", line)
    if label:
        return label[1] + ":"
    kind = kind_of(line.strip("[]()<>#=-*: "))
    return kind if kind in PLAINLY_IDS and line.isascii() else ""


def _once_in_each_record(lines: list[str]) -> list[str]:
    """The lines of a form that comes back at intervals from start to end, if there is one."""
    places: dict[str, list[int]] = {}
    for place, line in enumerate(lines):
        places.setdefault(_form(line), []).append(place)
    for form, own in places.items():
        gaps = {later - earlier for earlier, later in pairwise(own)}
        if not form or not gaps or min(gaps) < 2 or max(gaps) > _LONGEST_RECORD:
            continue
        spans_all = own[0] < max(gaps) and own[-1] + max(gaps) >= len(lines)
        # A number or a label may be part of an honest answer, so those must be strictly regular.
        is_sure = (form in ("file", "code") and own[0] == 0) or (len(gaps) == 1 and len(own) > 2)
        if spans_all and is_sure:
            return [lines[place] for place in own]
    return []


def check_lone_column(cells: list[str], name: str) -> None:
    """Refuse a table of one column whose first cell is a name among sentences."""
    first, *rest = [cell.split() for cell in cells if cell.strip()] or [[]]
    is_name = 0 < len(first) <= 2 and first[0].lower() not in _ARTICLES
    if is_name and cells[0].strip() and len(rest) > 1 and all(len(words) > 2 for words in rest):
        remedy = "delete it" if first[0].isdecimal() else "name it with --caption-field"
        raise InputError(
            f"{name}: the first row ({show(cells[0])}) may be a header or a caption. If it is a "
            f"header, {remedy}. If not, put the header `caption` above it."
        )
