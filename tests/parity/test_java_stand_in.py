"""capscore's `java` beside the real one: recorded exchanges, and both run on the same input."""

import json
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from capscore.tokenizers.ptb.files import scan_file
from drop_in_cases import GTS, RAW, RES, installed_copy, run_script
from java_stand_in import (
    METEOR,
    SPICE,
    TOKENIZER,
    assert_passed_on,
    java,
    no_java,
    posix_only,
    recording_java,
)
from java_tools import java_spice, need_java
from shared_data import ROOT, shared
from tokenizing import PIECES, awkward

pytestmark = posix_only

CASES = ROOT / "spec" / "java-cases.jsonl"
NAMES = re.findall(r'^{"name": "(.*?)"', CASES.read_text("utf-8"), re.M) if CASES.exists() else [""]
# capscore leaves these to the real Java.
PASSED_ON = {
    *("ptb-two-files", "ptb-missing-jar", "missing-jar", "version", "version-17"),
    *("meteor-bad-option", "meteor-missing-table", "meteor-no-norm"),
    *("spice-detailed", "spice-detailed-subset", "spice-bad-option"),
}
# Here it does better than Java, which scores broken JSON as no items, and on 17 has no SPICE.
BETTER = {
    "spice-bad-json": {"status": 1, "stdout": "", "files": {}},
    "spice-java-17": {
        "status": 0,
        "stdout": "SPICE evaluation took: 1 s\n",
        "files": {"out.json": "[]"},
    },
}


def untimed(text):
    return re.sub(r"took: [\d.]+ \w+", "took:", text)


def link_jars(folder, meteor="meteor/meteor-1.5.jar"):
    package = installed_copy()
    (folder / "meteor-1.5.jar").symlink_to(package / meteor)
    for jar in "spice/spice-1.0.jar", "tokenizer/stanford-corenlp-3.4.1.jar":
        (folder / Path(jar).name).symlink_to(package / jar)


def real(folder, arguments, stdin=""):
    need_java()
    data = stdin.encode(errors="surrogateescape")
    done = subprocess.run(["java", *arguments], cwd=folder, input=data, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


@pytest.mark.parametrize("name", NAMES)
def test_recorded_exchange(tmp_path, name):
    cases = map(json.loads, shared("spec/java-cases.jsonl").read_bytes().splitlines())
    (case,) = (case for case in cases if case["name"] == name)
    link_jars(tmp_path, *(["spice/lib/Meteor-1.5.jar"] if name == "meteor-other-jar" else []))
    for file, text in case["input"]["files"].items():
        (tmp_path / file).write_bytes(text.encode())
    arguments, stdin = case["argv"][1:], case["input"]["stdin"]
    if name in PASSED_ON:
        done = java(tmp_path, arguments, stdin, recording_java(tmp_path))
        assert_passed_on(done, arguments, stdin)
        return
    done = java(tmp_path, arguments, stdin, case.get("env"))
    wanted = BETTER.get(name, case["output"])
    assert (done.returncode, untimed(done.stdout)) == (wanted["status"], untimed(wanted["stdout"]))
    written = {path.name: path.read_text("utf-8") for path in tmp_path.glob("out.json")}
    assert written == wanted["files"]
    if done.returncode:
        assert done.stderr.startswith("capscore: ")
    else:
        assert done.stderr == (wanted["stderr"] if name.startswith("meteor") else "")


def assert_same_tokens(folder, text, options=("-preserveLines",)):
    link_jars(folder)
    arguments = [*TOKENIZER, *options]
    assert java(folder, arguments, text).stdout.split("\n") == real(folder, arguments, text).split(
        "\n"
    )


def test_the_tokens_of_the_coco_references(tmp_path):
    references = json.loads(shared("data/coco/references.json").read_bytes())["annotations"]
    text = "\n".join(one["caption"].replace("\n", " ") for one in references)
    assert text.count("\n") + 1 == 25_010
    assert_same_tokens(tmp_path, text, ["-preserveLines", "-lowerCase"])


def test_the_tokens_of_awkward_lines(tmp_path):
    line_ends = ["\n", "\r\n", "\r", "\v", "\f", "\u2028", "\u2029"]
    sentences = [" The ", ". ", "t.v.", "É", "\udcff"]
    lines = awkward(5, 6000, PIECES + 3 * (line_ends + sentences))
    assert_same_tokens(tmp_path, "\n".join([*lines, "dog \xa0.com", "etc.x\r\netc.x", ""]))


@pytest.mark.parametrize("end", ["etc.", "etc.5", "etc.😀", "t.v.", "they're", ":)", "B.\nThe"])
def test_the_tokens_at_the_end_of_a_file(tmp_path, end):
    link_jars(tmp_path)
    assert "".join(f"{token}\n" for token in scan_file(end) if token != "\n") == real(
        tmp_path, TOKENIZER, end
    )


def test_meteor_in_conversation_and_on_files(tmp_path):
    """Each start of the real one takes ten seconds, so there is one for each way to call it."""
    link_jars(tmp_path)
    rng = random.Random(1)
    words = [*" ".join(text for group in GTS.values() for text in group).split(), "Café", "|", ""]
    texts = [" ".join(rng.choices(words, k=rng.randint(0, 9))) for _ in range(300)]
    lines = [" ||| ".join(["SCORE", *texts[at : at + 3]]) for at in range(0, 300, 3)]
    counts = java(tmp_path, METEOR, "\n".join(lines)).stdout.splitlines()
    lines += [" ||| ".join(["EVAL", *counts]), f"sing ||| {counts[1]}", f"eval|||{counts[2]}|||"]
    lines += ["SING", f"SING ||| {counts[0]} ||| {counts[1]}", " SCORE ||| a ||| a", "EVAL |||"]
    lines += ["score ||| a\rb ||| a", "SCORE |||| a |||| a", "SCORE ||| \udcff a ||| \udcfe a"]
    talk = "\n".join(lines)
    assert java(tmp_path, METEOR, talk).stdout == real(tmp_path, METEOR, talk)

    (tmp_path / "hyp").write_bytes("\r\n".join([*texts[:99], "a ||| dog"]).encode())
    (tmp_path / "ref").write_bytes("".join(f"{text}\n" for text in texts[100:]).encode())
    arguments = ["-jar", "meteor-1.5.jar", "hyp", "ref", "-l", "en", "-norm", "-r", "2"]
    assert java(tmp_path, arguments).stdout == real(tmp_path, arguments)


def test_spice_and_its_summary(tmp_path):
    java_spice()
    link_jars(tmp_path)
    items = [{"image_id": key, "test": RES[key][0], "refs": GTS[key]} for key in GTS]
    items += [{"image_id": "raw", "test": test, "refs": refs} for test, refs in RAW.values()]
    items += [{"test": 'A sign that says "Stop" on a pole.', "refs": []}]
    (tmp_path / "in.json").write_text(json.dumps(items))
    theirs = untimed(real(tmp_path, [*SPICE, "-subset"])), (tmp_path / "out.json").read_bytes()
    (tmp_path / "out.json").unlink()
    ours = untimed(java(tmp_path, [*SPICE, "-subset"]).stdout), (tmp_path / "out.json").read_bytes()
    assert ours == theirs


def test_a_renamed_and_edited_copy_prints_what_it_prints_on_java(tmp_path):
    need_java()
    copy = shutil.copytree(installed_copy(), tmp_path / "evalcap", ignore=lambda *_: ["spice"])
    for file in copy.rglob("*.py"):
        file.write_bytes(file.read_bytes() + b"\n# Edited.\n")
    script = f"""
        from evalcap.bleu.bleu import Bleu
        from evalcap.cider.cider import Cider
        from evalcap.meteor.meteor import Meteor
        from evalcap.rouge.rouge import Rouge
        from evalcap.tokenizer.ptbtokenizer import PTBTokenizer
        raw = {RAW!r}
        gts = {{key: [{{"caption": text}} for text in raw[key][1]] for key in raw}}
        res = {{key: [{{"caption": raw[key][0]}}] for key in raw}}
        gts, res = map(PTBTokenizer().tokenize, (gts, res))
        for scorer in Bleu(4), Meteor(), Rouge(), Cider():
            print(type(scorer).__module__, scorer.compute_score(gts, res))
        """
    ours = run_script(tmp_path, script, env=no_java(tmp_path))
    assert ours.stdout == run_script(tmp_path, script, command=[sys.executable]).stdout
    assert len(ours.stderr.splitlines()) == 1
