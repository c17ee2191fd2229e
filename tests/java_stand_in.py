"""Starting capscore's `java` in tests, with no real Java behind it or with a recording one."""

import json
import os
import subprocess
import sys

import pytest

from capscore.compat._java import launcher

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX programs and signals")

TOKENIZER = ["-cp", "stanford-corenlp-3.4.1.jar", "edu.stanford.nlp.process.PTBTokenizer"]
METEOR = ["-jar", "-Xmx2G", "meteor-1.5.jar", "-", "-", "-stdio", "-l", "en", "-norm"]
SPICE = ["-jar", "-Xmx8G", "spice-1.0.jar", "in.json", "-out", "out.json"]

_RECORDER = """#!{python} -I
import json, os, sys
print(json.dumps([sys.argv[1:], sys.stdin.read(), os.environ["PATH"]]))
sys.exit(42)
"""


def no_java(folder):
    """The variables of an environment whose PATH holds no program."""
    return {"PATH": str(folder / "nowhere")}


def recording_java(folder):
    """As `no_java`, but with a `java` that prints its arguments, input and PATH, with status 42."""
    java = folder / "recorder" / "java"
    java.parent.mkdir(exist_ok=True)
    java.write_text(_RECORDER.format(python=sys.executable))
    java.chmod(0o755)
    return {"PATH": str(java.parent)}


def assert_passed_on(done, arguments, stdin=""):
    assert done.returncode == 42, done.stderr
    assert json.loads(done.stdout)[:2] == [arguments, stdin]


def environment(variables):
    variables = {**os.environ, **variables}
    launcher.put_on_path(variables)
    return variables


def java(folder, arguments, stdin="", variables=None):
    """Run our `java` in `folder`. The texts are UTF-8, with their ends of lines as they are."""
    done = subprocess.run(
        ["java", *arguments],
        cwd=folder,
        env=environment({**no_java(folder), **(variables or {})}),
        input=stdin.encode(errors="surrogateescape"),
        capture_output=True,
        check=False,
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    return done
