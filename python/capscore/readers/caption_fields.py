"""Which fields hold the candidates and the references.

An option wins, then a name of that side, then the layout's own field, then a name that both sides
use. If another field could as well hold the captions, the reading stops.
"""

from contextlib import suppress
from itertools import chain
from typing import Any, Literal, NamedTuple

from capscore.errors import InputError
from capscore.readers import names
from capscore.readers.chunks import KEY, TWO_KEYS, VALUE, Role
from capscore.readers.ids import examples, show
from capscore.readers.layouts import Layout
from capscore.readers.names import Side, plain, side_of, stem, suggests
from capscore.readers.options import field_names
from capscore.readers.samples import Lookup, Path, Samples, label
from capscore.readers.values import dig

# What says that a file's captions are references: their name or an option; the layout; a neutral
# name; only that each id has a string; or nothing. Or else their name is a candidate's.
Naming = Literal["references", "layout", "neutral", "bare", "none", "candidates"]

_WORDS_OF = {"candidates": names.CANDIDATE, "references": names.REFERENCE}


class _NoFieldError(InputError):
    """No field holds one of the sides."""


class CaptionFields(NamedTuple):
    candidate: Path | None
    references: list[Path]
    naming: Naming = "none"

    @property
    def paths(self) -> list[Path]:
        return [self.candidate, *self.references] if self.candidate else self.references


class CaptionChooser:
    """Chooses among the fields of one input."""

    def __init__(self, lookup: Lookup, layout: Layout, role: Role) -> None:
        self.lookup, self.layout, self.role = lookup, layout, role
        self.options = lookup.options

    def choose(self) -> CaptionFields:
        samples = self.lookup.shown
        own_path = self.layout.references.split(".")
        if self.role == "optional":
            with suppress(_NoFieldError):
                return CaptionChooser(self.lookup, self.layout, "both").choose()
        if self.role in ("candidates", "alone", "optional"):
            return CaptionFields(self._candidate(samples, []), [])
        if self.role == "references":
            references = self._references(samples, [], own_path)
            return CaptionFields(None, references, self._naming(references[0]))
        named = self._named(samples, "reference_field")
        candidate = self._candidate(samples, named)
        references = self._references(samples, [candidate], own_path)
        if candidate in references:
            raise self._several("candidates and the references", references)
        return CaptionFields(candidate, references)

    def _named(self, samples: Samples, option: str) -> list[Path]:
        """Every reference field adds references, while the caption fields are alternatives."""
        found: list[Path] = []
        for name in field_names(getattr(self.options, option)):
            paths = self.lookup.called(name, samples)
            if option == "reference_field" and plain(name) == "caption" and VALUE in samples:
                paths = paths or [(VALUE,)]
            if paths and (option == "reference_field" or not found):
                self.lookup.applied.update((option, f"{option}={name}"))
                found += paths
        return list(dict.fromkeys(found))

    def _candidate(self, samples: Samples, taken: list[Path]) -> Path:
        found = self._named(samples, "caption_field")
        found = found or self._by_name(samples, "candidates", taken, "")
        if len(found) > 1:
            raise self._several("candidates", found)
        inner = samples.inside(found[0])
        return found[0] + self._candidate(inner, []) if inner else found[0]

    def _references(self, samples: Samples, taken: list[Path], own_path: list[str]) -> list[Path]:
        """`own_path` is what is left of the layout's path to the references."""
        found = self._named(samples, "reference_field")
        if not (found or taken):
            found = self._by_caption_field(samples)
        if not found:
            found = self._by_name(samples, "references", taken, "".join(own_path[:1]))
            if self.layout.may_hold_a_name and samples is self.lookup.shown:
                found = self._pointed_to(samples, found[0]) or found
        paths = []
        for path in found:
            inner = samples.inside(path)
            rests = self._references(inner, [], own_path[1:]) if inner else [()]
            paths += [path + rest for rest in rests]
        return paths

    def _by_caption_field(self, samples: Samples) -> list[Path]:
        """`caption_field` also names a file's references, unless it is plainly the candidates'."""
        own = [field for field in samples if side_of(field) == "references"]
        if not all(map(samples.are_numbers, own)):
            return []
        found = self._named(samples, "caption_field")
        if found and suggests(found[0][-1], names.CANDIDATE):
            has_neutral = any(stem(field) in names.NEUTRAL | names.VAGUE for field in samples)
            if has_neutral or suggests(found[0][-1], names.CANDIDATE - names.OUTPUT):
                return []
        return found

    def _by_name(self, samples: Samples, side: Side, taken: list[Path], own: str) -> list[Path]:
        """The fields with the likeliest name for a side. `own` is the layout's."""
        free = self._free(samples, side, taken)
        known = list(filter(names.names_captions, free))
        # A `gt` may be a mask's file, and an `output` a picture's.
        known = [field for field in known if not samples.are_file_names(field)] or known
        known = _without_counts(samples, known, side)
        of_this_side = [field for field in known if side_of(field) == side]
        if of_this_side:
            return self._unrivalled(samples, side, of_this_side, _suggesting(samples, free, side))
        if own and own in free:
            return self._unrivalled(samples, side, [own], _suggesting(samples, free, side))
        groups = [names.NEUTRAL, names.VAGUE] + ([names.LABEL] if side == "references" else [])
        for group in groups:
            found = [field for field in known if stem(field) in group]
            found = [field for field in found if not suggests(field, names.ASIDE)] or found
            if found:
                others = [field for field in free if field not in found]
                return self._unrivalled(samples, side, found, _of_sentences(samples, others, side))
        raise self._none(samples, side, known)

    def _free(self, samples: Samples, side: Side, taken: list[Path]) -> list[Any]:
        free = [f for f in samples if (f,) not in taken and f not in (KEY, TWO_KEYS)]
        if side == "references":
            return free
        # In a file that is named twice, the reference fields are not the candidate's.
        given = field_names(self.options.reference_field)
        named = [path for name in given for path in self.lookup.called(name, samples)]
        return [field for field in free if (field,) not in named] or free

    def _unrivalled(
        self, samples: Samples, side: Side, found: list[Any], rivals: list[Any]
    ) -> list[Path]:
        """Fields that share a name, as `ref_1` and `ref_2` do, are not each other's rivals."""
        if len(found) > 1:  # `annotations` beside `text` may be boxes.
            found = [one for one in found if samples.texts(one) or not samples[one]] or found
        fields = list(dict.fromkeys(found + rivals))
        if len(set(map(stem, fields))) > 1:
            raise self._several(side, [(field,) for field in fields])
        return [(field,) for field in found]

    def _pointed_to(self, samples: Samples, path: Path) -> list[Path]:
        """The field of the records beside `path` whose name is all that `path` ever holds."""
        texts = set(samples.texts(path[0]))
        if len(texts) != 1:
            return []
        name = texts.pop()
        holders = [field for field in samples if name in samples.inside((field,))]
        contents = {repr([dig(value, [name]) for value in samples[field]]) for field in holders}
        if len(contents) > 1:
            choices = examples((label((field, name)) for field in holders), 12)
            raise self.lookup.error(
                f"{show(path[0])} holds only the name {show(name)}. The references could be in any "
                f"of {choices}. Choose with --reference-field."
            )
        return [(field, name) for field in holders[:1]]

    def _naming(self, path: Path) -> Naming:
        part = plain(self.lookup.raw.path.rpartition(".")[2])
        sides = set(map(side_of, path))
        if "reference_field" in self.lookup.applied or "references" in (*sides, side_of(part)):
            return "references"
        if "candidates" in sides or part in names.PART_OF["candidates"]:
            return "candidates"
        if self.layout.part or self.layout.references.startswith(f"{path[0]}."):
            return "layout"
        if path != (VALUE,):
            return "neutral"
        samples = self.lookup.every
        is_bare = KEY in samples and all(isinstance(value, str) for value in samples[VALUE])
        return "bare" if is_bare else "none"

    def _none(self, samples: Samples, side: Side, known: list[Any]) -> InputError:
        fields = f"the fields are {samples.listed()}"
        if side == "candidates":
            swapped = known and self.role != "both"
            order = ", or check that the candidates come before the references" if swapped else ""
            message = (
                f"no field is known to hold the candidates; {fields}. Name it with "
                f"--caption-field{order}."
            )
            return self.lookup.error(message, "caption_field")
        if self.role == "both":
            message = (
                f"there are no references beside its captions; {fields}. Give the references' "
                "file after it, or name their field with --reference-field."
            )
        elif known:
            message = (
                f"{show(known[0])} holds a system's captions, not references. Check that the "
                "candidates come before the references, and that a pattern of shards is in quotes. "
                "If these are references, name their field with --reference-field."
            )
        else:
            message = (
                f"no field is known to hold the references; {fields}. Name it with "
                "--reference-field, or with --caption-field if the candidates' has the same name."
            )
        return _NoFieldError(*self.lookup.error(message, "caption_field", "reference_field").args)

    def _several(self, what: str, paths: list[Path]) -> InputError:
        option = "reference_field" if what == "references" else "caption_field"
        advice = f"Choose with --{option.replace('_', '-')}."
        if self.role == "both":
            advice = "Give the references' file too, or set --caption-field and --reference-field."
        message = f"the {what} could be in any of {examples(map(label, paths), 12)}. {advice}"
        return self.lookup.error(message, option)


def _without_counts(samples: Samples, known: list[Any], side: Side) -> list[Any]:
    """A `ref` may count the references, and a `pred` be a class. But an answer may be a number."""
    stems = {stem(field) for field in known if not samples.are_numbers(field)}
    others = [field for field in known if stem(field) in stems]
    if others == known or (side == "candidates" and not any(map(samples.are_sentences, others))):
        return known
    usable = [field for field in others if side_of(field) in (side, None)]
    return others if usable else known


def _is_about_the_row(field: Any) -> bool:
    return names.names_an_id(field) or suggests(field, names.ASIDE)


def _suggesting(samples: Samples, free: list[Any], side: Side) -> list[Any]:
    """The fields of text whose name has a word of this side in it, as `alt_reference` has."""
    return [
        field
        for field in free
        if side_of(field) is None and not _is_about_the_row(field)
        if (suggests(field, _WORDS_OF[side]) and " " in "".join(samples.texts(field)))
        or (
            side == "candidates"
            and suggests(field, frozenset(["model"]))
            and samples.are_sentences(field)
        )
    ]


def _of_sentences(samples: Samples, free: list[Any], side: Side) -> list[Any]:
    """The rivals of a neutral name: any other field of sentences that is not the other side's."""
    other_side = _WORDS_OF["references" if side == "candidates" else "candidates"]
    if side == "candidates":
        other_side |= names.LABEL
    unclaimed = [
        field
        for field in free
        if side_of(field) is None
        and not _is_about_the_row(field)
        and not suggests(field, other_side)
    ]
    sentences = filter(samples.are_sentences, unclaimed)
    return list(chain(sentences, _suggesting(samples, free, side)))
