"""Reading a `java` command line: is it a call whose answer capscore knows exactly?"""

import os
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from capscore.compat._java import jars
from capscore.errors import CapscoreError

_TOKENIZER_CLASS = "edu.stanford.nlp.process.PTBTokenizer"
# Java's own options that change no answer.
_harmless = re.compile(r"-Xm[sx]\w+|-Duser\.country=US|-Duser\.language=en").fullmatch
_names_a_tool = re.compile(r"(?i)(meteor|spice)[^/\\]*\.jar$|\.PTBTokenizer$").search


class NeedsJavaError(CapscoreError):
    """A call that only the real Java can answer. The message says why."""


class Call(NamedTuple):
    """`options` maps each of the tool's options to its value, or to "" if it takes none."""

    jar: jars.Jar
    path: str
    files: list[str]
    options: dict[str, str]


def is_for_a_tool(arguments: Sequence[str]) -> bool:
    """Whether some build of one of the three tools is meant, and not another Java program."""
    return any(map(_names_a_tool, arguments))


def read_call(arguments: Sequence[str], folder: str = "") -> Call:
    """What `java ARGUMENTS` asks for in `folder`. Raises `NeedsJavaError` for anything else."""
    path, main_class, words = _split(arguments)
    jar = jars.identify(os.path.join(folder, path))
    if jar is None:
        raise NeedsJavaError(f"{path} is not a jar that capscore knows")
    if main_class != (_TOKENIZER_CLASS if jar.tool == "PTBTokenizer" else None):
        raise NeedsJavaError(f"capscore has no stand-in for {main_class or path}")
    path = os.path.join(folder, path)
    if jar.tool == "METEOR":
        return _meteor(jar, path, words, folder)
    if jar.tool == "SPICE":
        return _spice(jar, path, words)
    return _tokenizer(jar, path, words)


def _split(arguments: Sequence[str]) -> tuple[str, str | None, list[str]]:
    """The jar, the main class unless the jar names its own, and the program's arguments."""
    words = iter(arguments)
    class_path, runs_jar = None, False
    for word in words:
        if word == "-jar":
            runs_jar = True
        elif word in ("-cp", "-classpath"):
            class_path = next(words, None)
        elif word.startswith("-"):
            if not _harmless(word):
                raise NeedsJavaError(f"capscore lacks Java's option {word}")
        elif runs_jar:
            return word, None, list(words)
        elif class_path is not None:
            return class_path, word, list(words)
        else:
            break
    raise NeedsJavaError("the command names no jar")


def _sorted_out(
    jar: jars.Jar, arguments: list[str], flags: Collection[str], valued: Collection[str] = ()
) -> tuple[list[str], dict[str, str]]:
    """A tool's files and options."""
    files, options = [], {}
    words = iter(arguments)
    for word in words:
        if word == "-" or not word.startswith("-"):
            files.append(word)
        elif word in flags:
            options[word] = ""
        elif word in valued:
            options[word] = next(words, "")
        else:
            raise NeedsJavaError(f"capscore's {jar.tool} lacks the option {word}")
    return files, options


def _tokenizer(jar: jars.Jar, path: str, words: list[str]) -> Call:
    files, options = _sorted_out(jar, words, ["-preserveLines", "-lowerCase"])
    if len(files) > 1 or any(file == "-" or file.endswith(".gz") for file in files):
        raise NeedsJavaError("capscore's PTBTokenizer reads one plain file, or standard input")
    return Call(jar, path, files, options)


def _meteor(jar: jars.Jar, path: str, words: list[str], folder: str) -> Call:
    files, options = _sorted_out(jar, words, ["-stdio", "-norm", "-q"], ["-l", "-a", "-r"])
    if options.get("-l") != "en":
        language = options.get("-l", "no language")
        raise NeedsJavaError(f"capscore's METEOR is for -l en, and the call has {language}")
    if "-norm" not in options:
        raise NeedsJavaError("capscore's METEOR normalises its text, and the call lacks -norm")
    if (
        len(files) != 2
        or files != words[:2]
        or not re.fullmatch("[1-9][0-9]*", options.get("-r", "1"))
    ):
        raise NeedsJavaError("METEOR takes two files first, and after -r a number")
    table = os.path.join(folder, options["-a"]) if "-a" in options else jars.default_table(path)
    if not jars.is_standard_table(table):
        raise NeedsJavaError(f"{table} is not METEOR's standard table of paraphrases")
    return Call(jar, path, files, options)


def _spice(jar: jars.Jar, path: str, words: list[str]) -> Call:
    files, options = _sorted_out(jar, words, ["-subset", "-silent"], ["-out", "-cache", "-threads"])
    if len(files) != 1 or files != words[:1]:
        raise NeedsJavaError("SPICE takes one file, before its options")
    return Call(jar, path, files, options)
