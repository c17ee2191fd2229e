"""The `java` program. It answers a call, or hands it to the real Java, or says why it cannot.

On success it writes nothing of its own to stderr, which some callers read as captions.
"""

import os
import shutil
import sys
import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from importlib import import_module
from itertools import chain

from capscore.compat import _notice
from capscore.compat._java import calls, launcher, streams
from capscore.compat._process import hand_over
from capscore.errors import CapscoreError, InputError, ResourceError

_MODULES = {"PTBTokenizer": "tokenizer", "METEOR": "meteor", "SPICE": "spice"}


def main() -> int:
    name, *arguments = sys.argv
    warnings.showwarning = lambda message, *_, **__: _notice.say_at_exit(f"warning: {message}")
    try:
        return _run(arguments, os.path.basename(name).startswith(launcher.VERSION_8))
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The caller has gone. Python's flush at exit must not meet the broken pipe again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141


def real_java(path: str) -> str | None:
    """The first `java` on the PATH `path` that is not ours."""
    return shutil.which("java", path=launcher.without_ours(path))


def refusal(reason: CapscoreError) -> str:
    """Why a call that needs the real Java fails where there is none."""
    cause = " ".join(str(reason).split()).rstrip(".")
    return f"cannot stand in for Java: {cause}. Install Java, and such calls are passed on to it."


def _run(arguments: Sequence[str], claims_version_8: bool) -> int:
    path = os.environ.get("PATH", os.defpath)
    if arguments == ["-version"] and (claims_version_8 or not real_java(path)):
        streams.write(sys.stderr, 'openjdk version "1.8.0_0"\n')
        return 0
    try:
        call = calls.read_call(arguments)
        # A tool raises the errors that lead to the real Java before it reads its standard input.
        import_module(f"{__package__}.{_MODULES[call.jar.tool]}").run(call)
    except streams.UnansweredError as error:
        return _refuse(str(error), chain([error.question], streams.questions()))
    except InputError as error:
        return _refuse(f"the call of Java failed: {error}")
    except (calls.NeedsJavaError, ResourceError) as reason:
        java = real_java(path)
        if java is None:
            return _refuse(refusal(reason), streams.questions() if "-stdio" in arguments else ())
        if calls.is_for_a_tool(arguments):
            _notice.say_at_exit(f"passed a call on to {java}: {str(reason).rstrip('.')}.")
        # A version manager's `java` looks for the next on the PATH, which must not be ours again.
        return hand_over([java, *arguments], {**os.environ, "PATH": launcher.without_ours(path)})
    return 0


def _refuse(message: str, questions: Iterable[str] = ()) -> int:
    """METEOR's wrappers hide stderr and ignore the status, so they get `message` as each answer."""
    _notice.say_at_exit(message)
    line = f"capscore: {' '.join(message.replace('|||', '|').split())}\n"
    with suppress(OSError):
        streams.write(sys.stderr, line)
    for question in questions:
        # A caller may read all the lines of an EVAL before it looks at one.
        expected = question.count("|||") + 1 if question.upper().startswith("EVAL") else 1
        streams.write(sys.stdout, line * expected)
    return 1
