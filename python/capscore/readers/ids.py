"""When two spellings are the same id, and why ids that differ may have been meant to match."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any

from capscore._native import Column, Index
from capscore.errors import InputError

_EXACT_FLOATS = 2**53
_SAMPLE = 200
_DIGITS_OF_A_COUNT = 8
_EXPONENT = r"\d(\.\d+)?[eE]\+\d\d?"
# Spreadsheets round longer numbers when they write them with an exponent.
_SHOWN_IN_FULL = 1e11
_SPREADSHEET_ERRORS = frozenset(("#NAME?", "#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!"))


def tidy(value: Any) -> Any:
    """An id without what saving adds to it: spaces around it, and the `.0` of a whole number."""
    if isinstance(value, str):
        value = value.strip()
        whole, point, fraction = value.partition(".")
        if point and fraction and not fraction.strip("0") and whole.removeprefix("-").isdecimal():
            return whole
        if "+" in value and re.fullmatch(_EXPONENT, value) and float(value) < _SHOWN_IN_FULL:
            return str(tidy(float(value)))
        if not value.isascii():  # macOS stores the accents of file names apart.
            import unicodedata

            return unicodedata.normalize("NFC", value)
    elif isinstance(value, float) and value.is_integer() and abs(value) < _EXACT_FLOATS:
        return int(value)
    elif type(value).__name__ == "Decimal":  # As databases and Parquet store whole numbers
        text = tidy(format(value, "f"))
        return int(text) if text.removeprefix("-").isdecimal() else text
    return value


def id_problem(value: Any) -> str | None:
    """What keeps a tidied value from being an id, and the remedy."""
    if isinstance(value, str):
        if value in _SPREADSHEET_ERRORS or ("+" in value and re.fullmatch(_EXPONENT, value)):
            return f"is {value}, as a spreadsheet has rewritten it. Import that column as text."
        if value:
            return None
    elif isinstance(value, float):
        if abs(value) < _EXACT_FLOATS:
            return None
        if value == value:
            return f"is {value}, a rounded number. Write ids as whole numbers or as text."
    elif isinstance(value, bool | dict | list | set | bytes | bytearray):
        return f"is {show(value)}. Give a number or text, or choose another with --id-field."
    elif value is not None:
        return None
    return "is missing. Give every row an id, or choose another with --id-field ('#' for none)."


def canonical(value: Any) -> str:
    """The one spelling of `42`, `"42"`, `42.0` and `"42.0"`."""
    if getattr(value, "ndim", None) == 0:  # NumPy and PyTorch scalars
        value = value.item()
    return str(tidy(value))


def tidy_column(ids: Sequence[Any]) -> Column | None:
    """The ids as a native column, if it is plain at a glance that each is in its one spelling."""
    column = ids if isinstance(ids, Column) else Column.of(list(ids))
    return column if column is not None and column.holds_tidy_ids else None


def comparable(ids: Sequence[Any]) -> Column:
    """Ids in the form in which they are compared. Those in a native column are tidy already."""
    if isinstance(ids, Column):
        return ids
    column = tidy_column(ids) or Column.of(list(map(canonical, ids)))
    assert column is not None
    return column


def refuse_two_spellings(name: str, ids: Sequence[Any]) -> None:
    """Refuse ids that should each stand once, as a mapping's do, if two of them are one."""
    index = Index(comparable(ids))
    if len(index) < len(ids):
        row, first = next(pair for pair in enumerate(index.find()) if pair[0] != pair[1])
        raise spelled_twice(name, ids[first], ids[row])


def are_distinctive(ids: Sequence[Any]) -> bool:
    """Whether these could not match others by chance, as small integers do."""
    sample = [canonical(id_) for id_ in ids[:_SAMPLE]]
    small = sum(text.isdecimal() and len(text) <= _DIGITS_OF_A_COUNT for text in sample)
    return 2 * small < len(sample)


def spelled_twice(name: str, first: Any, second: Any) -> InputError:
    """The error for two spellings of one id."""
    return InputError(
        f"{name}: {show(first)} and {show(second)} are the same id. Give each item once."
    )


def show(value: Any, width: int = 60) -> str:
    """A value as messages quote it."""
    if isinstance(value, str):
        if "://" in value[:width]:  # A URL's secrets can be hidden only if it is whole.
            start = value.index("://")
            width = max(width, start + len(value[start:].split()[0]))
        return repr(value[:width] + "..." if len(value) > width else str(value))
    if isinstance(value, dict | list):
        return "an object" if isinstance(value, dict) else "a list"
    if isinstance(value, int) and value.bit_length() > 256:
        return "a huge number"
    return str(value)[:width]


def examples(values: Iterable[Any], count: int = 3) -> str:
    """The first few values, for a message."""
    first = list(islice(values, count + 1))
    return ", ".join(map(show, first[:count])) + (" and others" if len(first) > count else "")


def _without_folder(text: str) -> str:
    return text.replace("\\", "/").rpartition("/")[2]


def _without_extension(text: str) -> str:
    return re.sub(r"\.\w{2,4}$", "", _without_folder(text))


def _as_digits(text: str) -> str:
    digits = re.sub(r"[\s,.']", "", text)
    return str(int(digits)) if digits.isdecimal() else text


def _last_number(text: str) -> str:
    numbers = re.findall(r"\d+", _without_extension(text))
    return numbers[-1].lstrip("0") if numbers else text


_CAUSES: tuple[tuple[Callable[[str], str], str], ...] = (
    (str.casefold, "they differ in upper and lower case"),
    (lambda text: text.lstrip("0"), "one side has leading zeros, which spreadsheets remove"),
    (_as_digits, "one side has thousands separators or other digits"),
    (_without_folder, "they differ in the folder before the file name"),
    (_without_extension, "one side has a file name's extension"),
    (lambda text: text.partition("#")[0], "one side has a caption number after '#'"),
    (lambda text: text.removeprefix("v_"), "one side has the prefix 'v_'"),
)
# Values of `id_pattern` that a message may advise, from the one that takes least off an id.
_PATTERNS = (
    r"^0*(.+)",
    r"^v_(.+)",
    r"^[^#]+",
    r"[^/\\]+$",
    r"([^/\\]+?)(?:\.\w{2,4})?$",
    r"0*(\d+)(?:\.\w{2,4})?(?:#\d+)?$",
)


def likely_cause(missing: Sequence[Any], known: Sequence[Any]) -> str | None:
    """Why the `missing` ids are not among the `known` ones, if one change would mend most."""
    sample = [canonical(value)[:_SAMPLE] for value in missing[:_SAMPLE]]
    others = [canonical(value)[:_SAMPLE] for value in known]

    def mends(change: Callable[[str], str]) -> bool:
        changed = set(map(change, others))
        return 2 * sum(change(text) in changed for text in sample) > len(sample)

    for change, cause in _CAUSES:
        if mends(change):
            return cause
    if sample[0].isdecimal() != others[0].isdecimal():
        named = others[0] if sample[0].isdecimal() else sample[0]
        if _without_extension(named) != named:
            return "one side has file names and the other numbers"
        return "one side has names and the other numbers"
    if not sample[0].isdecimal() and mends(_last_number):
        return "they hold the same numbers in different names"
    return None


def by_pattern(pattern: re.Pattern[str], id_: Any) -> Any:
    """The part of an id that `id_pattern` finds, or the id itself if it finds none."""
    found = pattern.search(str(id_))
    return (found and found[min(pattern.groups, 1)]) or id_


def pattern_that_pairs(candidates: Sequence[Any], references: Sequence[Any]) -> str | None:
    """An `id_pattern` under which every candidate has references, and no two ids become one."""
    sides = [set(map(canonical, side)) for side in (candidates, references)]
    if any(len(id_) > _SAMPLE for side in sides for id_ in side):
        return None
    for pattern in map(re.compile, _PATTERNS):
        wanted, known = ({by_pattern(pattern, id_) for id_ in side} for side in sides)
        if wanted <= known and [len(wanted), len(known)] == list(map(len, sides)):
            return pattern.pattern
    return None
