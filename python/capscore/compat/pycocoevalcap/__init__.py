"""pycocoevalcap 1.2, with the extra arguments of its best-known copies.

The manual lists the differences that can change a number. These are the smaller ones:

- These fail in the original and work here: `Bleu` with `n` above 4, `Cider` with `n` below 4 or
  only empty references, line breaks in METEOR's text, `BleuScorer.ratio()`, tuples for lists, and
  plain strings for `{"caption": text}`.
- Lone surrogates all count as one character.
- A `df` may be named with or without its `.p`.
- A warning tells of a `ref_len` that `CiderScorer` overwrites, and of a table that holds few of the
  candidates' words.
- `document_frequency` does not gain a zero for each n-gram that is looked up.
- `crefs` and `ctest` can be cut and reordered, but changing the counts in an entry has no effect.
- `Meteor.meteor_p` can be closed or killed. A read that would wait for ever raises `InputError`.
- METEOR and SPICE load their data when they first score, not in the constructor.
- Java's progress lines and SPICE's timing line are not printed.
"""
