"""capscore's `java`: what it answers, what it passes on or refuses, and how a program finds it."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig

import pytest

import capscore
from capscore._native import Grammar
from capscore.compat._java import calls, jars, launcher, spice
from capscore.compat.pycocoevalcap.eval import Meteor, Spice
from drop_in_cases import GTS, RES, installed_copy, launch, run_script, write
from java_stand_in import (
    METEOR,
    SPICE,
    TOKENIZER,
    assert_passed_on,
    environment,
    java,
    no_java,
    posix_only,
    recording_java,
)

pytestmark = posix_only

GERMAN = [*METEOR[:-2], "de", "-norm"]
QUESTIONS = [" ||| ".join(["SCORE", *GTS[key], *RES[key]]) for key in GTS]
ITEMS = [{"image_id": key, "test": RES[key][0], "refs": GTS[key]} for key in sorted(GTS)]


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ("-preserveLines", "`` Go '' -LRB- AT&T -RRB- t.v. .\n\nThe Café etc. .\nthey ` re"),
        (
            "-lowerCase -preserveLines",
            "`` go '' -lrb- at&t -rrb- t.v. .\n\nthe café etc. .\nthey ` re",
        ),
        ("", "``\nGo\n''\n-LRB-\nAT&T\n-RRB-\nt.v.\n.\nThe\nCafé\netc.\n.\nthey\n`\nre\n"),
    ],
)
def test_the_tokenizer(tmp_path, options, wanted):
    text = '"Go" (AT&T) t.v.\n\nThe Café etc.\r\nthey\'re'
    (tmp_path / "in.txt").write_bytes(text.encode())
    arguments = [*TOKENIZER, *options.split()]
    from_file = java(tmp_path, [*arguments, "in.txt"], variables={"LC_ALL": "C"})
    assert (from_file.returncode, from_file.stdout, from_file.stderr) == (0, wanted, "")
    assert java(tmp_path, arguments, text).stdout == wanted


def test_meteor_answers_each_line_before_the_next_is_sent(tmp_path):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    command = ["java", "-Duser.country=US", "-Duser.language=en", *METEOR]
    variables = environment(no_java(tmp_path))
    with subprocess.Popen(command, cwd=tmp_path, env=variables, text=True, **pipes) as process:

        def ask(line, answers=1):
            print(line, file=process.stdin, flush=True)
            return [process.stdout.readline().strip() for _ in range(answers)]

        counts = [ask(line)[0] for line in QUESTIONS]
        *items, pooled = map(float, ask(" ||| ".join(["EVAL", *counts]), len(counts) + 1))
        assert (pooled, items) == Meteor().compute_score(GTS, RES)
        assert ask("HELLO") == ["Error: specify SCORE or EVAL or SING"]
        assert ask(f"SING ||| 2000 2000 0 0 1 1 {'0 ' * 14} 1 1 1") == ["2.0E-4"]
        assert process.communicate() == ("", "")
    assert process.returncode == 0


def test_meteor_on_files(tmp_path):
    candidates = "".join(f"{RES[key][0]}\r\n" for key in GTS)
    write(tmp_path, {"hyp": candidates, "ref": "\n".join(GTS[key][0] for key in GTS)})
    pooled, items = Meteor().compute_score({key: GTS[key][:1] for key in GTS}, RES)
    report = java(tmp_path, ["-jar", "meteor-1.5.jar", "hyp", "ref", "-l", "en", "-norm"]).stdout
    fields = dict(line.split(":") for line in report.splitlines() if ":" in line)
    assert [float(fields[f"Segment {n} score"]) for n in range(1, 5)] == items
    assert float(fields["Final score"]) == pooled
    assert float(fields["fMean"]) * (1 - float(fields["Fragmentation penalty"])) == pooled


def test_spice(tmp_path):
    write(tmp_path, {"in.json": json.dumps(ITEMS)})
    done = java(tmp_path, [*SPICE, "-cache", "cache", "-subset", "-threads", "1"])
    mean, items = Spice().compute_score(GTS, RES)
    written = json.loads((tmp_path / "out.json").read_bytes())
    assert [entry["image_id"] for entry in written] == sorted(GTS)
    assert [entry["scores"]["All"] for entry in written] == [item["All"] for item in items]
    assert written[1]["scores"]["Size"]["f"] is None
    assert f"All tuples\n  f-score:\t{mean:.3f} (SPICE metric)\n" in done.stdout
    assert (done.returncode, done.stderr) == (0, "")


def test_the_spice_jar_that_takes_several_candidates(tmp_path):
    candidates, references = ["a black cat", "a brown dog"], ["a brown dog", "a white horse"]
    write(tmp_path, {"in": json.dumps([{"image_id": 1, "tests": candidates, "refs": references}])})
    options = {"-out": str(tmp_path / "out"), "-silent": ""}
    spice.run(calls.Call(jars.ALL_SPICE, "spice-1.0.jar", [str(tmp_path / "in")], options))
    assert json.loads((tmp_path / "out").read_bytes())[0]["scores"]["All"]["f"] == 0.5


@pytest.mark.parametrize(
    ("contents", "reason"),
    [
        ("[{", "in.json is not JSON"),
        ("{}", "must hold a list"),
        ('[{"image_id": 7, "tests": ["a cat"], "refs": ["a cat"]}]', "item 7 of in.json needs"),
        ('[{"image_id": 7, "test": "a cat", "refs": "a cat"}]', "item 7 of in.json needs"),
        (None, "cannot read in.json"),
    ],
)
def test_bad_input_to_spice_is_refused_even_where_there_is_a_java(tmp_path, contents, reason):
    write(tmp_path, {"in.json": contents} if contents else {})
    done = java(tmp_path, SPICE, variables=recording_java(tmp_path))
    assert (done.returncode, done.stdout, (tmp_path / "out.json").exists()) == (1, "", False)
    assert reason in done.stderr


FOR_THE_REAL_JAVA = [
    (GERMAN, {}, "the call has de"),
    ([*METEOR, "-t", "hter"], {}, "lacks the option -t"),
    ([*METEOR, "-p", "0.9 3 0.5 0.5"], {}, "lacks the option -p"),
    (METEOR[:-1], {}, "lacks -norm"),
    (["-Duser.language=tr", *METEOR], {}, "option -Duser.language=tr"),
    (METEOR, {"meteor-1.5.jar": "another build"}, "not a jar that capscore knows"),
    (METEOR, {"data/paraphrase-en.gz": "another table"}, "not METEOR's standard table"),
    ([*METEOR, "-a", "data/paraphrase-de.gz"], {}, "not METEOR's standard table"),
    ([*TOKENIZER, "-options", "americanize=true"], {}, "lacks the option -options"),
    ([*TOKENIZER[:2], "edu.stanford.nlp.pipeline.StanfordCoreNLP"], {}, "no stand-in for edu"),
    ([*SPICE, "-detailed"], {}, "lacks the option -detailed"),
    (
        SPICE,
        {"in.json": json.dumps([{"test": "dog " * (Grammar.MAX_TOKENS + 1), "refs": ["a dog"]}])},
        "exact only for sentences of up to",
    ),
    (["-jar", "server.jar", "a b"], {}, "not a jar that capscore knows"),
    ([], {}, "names no jar"),
]


@pytest.mark.parametrize(("arguments", "files", "reason"), FOR_THE_REAL_JAVA)
def test_what_cannot_be_answered_exactly_is_passed_on_or_refused(
    tmp_path, arguments, files, reason
):
    write(tmp_path, files)
    talk = "SCORE ||| a dog ||| a dog\nEVAL ||| 1 ||| 2\n"
    variables = recording_java(tmp_path)
    done = java(tmp_path, arguments, talk, variables)
    assert_passed_on(done, arguments, talk)
    assert json.loads(done.stdout)[2] == variables["PATH"]

    refused = java(tmp_path, arguments, talk)
    assert refused.returncode == 1
    assert reason in refused.stderr
    assert refused.stdout == (4 * refused.stderr if "-stdio" in arguments else "")


@pytest.mark.parametrize(
    "contents", ["", "version https://git-lfs.github.com/spec/v1\noid sha256:"]
)
def test_a_placeholder_counts_as_the_standard_file(tmp_path, contents):
    write(tmp_path, {"meteor-1.5.jar": contents, "data/paraphrase-en.gz": contents})
    arguments = [*METEOR, "-a", "data/paraphrase-en.gz"]
    assert java(tmp_path, arguments, "SCORE ||| dog ||| dog").stdout.startswith("1.0 1.0 0.0")


def test_a_caption_past_the_limit_is_named_in_every_later_answer(tmp_path):
    long = "dog " * 6000
    done = java(tmp_path, METEOR, f"{QUESTIONS[0]}\nSCORE ||| {long} ||| a {long}\nEVAL ||| 1\n")
    assert done.returncode == 1
    assert done.stdout.splitlines()[1:] == 3 * done.stderr.splitlines()
    assert "item 2: the candidate has 6001 words" in done.stderr


def test_the_version(tmp_path):
    claim = 'openjdk version "1.8.0_0"\n'
    assert java(tmp_path, ["-version"]).stderr == claim
    variables = recording_java(tmp_path)
    assert_passed_on(java(tmp_path, ["-version"], variables=variables), ["-version"])
    variables = environment(variables)
    command = [variables["AAC_METRICS_JAVA_PATH"], "-version"]
    assert subprocess.run(command, env=variables, capture_output=True, text=True).stderr == claim
    assert environment({"AAC_METRICS_JAVA_PATH": "own"})["AAC_METRICS_JAVA_PATH"] == "own"


def test_an_empty_cache_is_filled_from_beside_the_jar(tmp_path):
    jar = installed_copy() / "meteor" / "meteor-1.5.jar"
    script = f"""
        import sys
        from capscore.compat._java import calls, data
        from capscore.resources import building
        del building._find_sources
        data.load(calls.read_call({["-jar", str(jar), *METEOR[3:]]}))
        """
    run_script(tmp_path, script, command=[sys.executable], env={"CAPSCORE_HOME": "cache"})
    assert list((tmp_path / "cache").glob("lexicon-*.bin"))


def test_the_callers_folder_and_python_settings_do_not_reach_our_java(tmp_path):
    write(tmp_path, {"shutil.py": "raise SystemExit(3)"})
    variables = {"PYTHONPATH": str(tmp_path), "PYTHONHOME": str(tmp_path)}
    assert java(tmp_path, TOKENIZER, "dog", variables).stdout == "dog\n"


@pytest.mark.parametrize("home", ["it's a cache", "a file/cache", f"a{os.pathsep}b"])
def test_the_launcher_is_kept_in_the_cache_or_else_in_a_temporary_folder(tmp_path, home):
    write(tmp_path, {"a file": "", "tmp/other": ""})
    variables = {"CAPSCORE_HOME": str(tmp_path / home), "TMPDIR": str(tmp_path / "tmp")}
    script = f"""
        import shutil, subprocess
        print(shutil.which("java"), subprocess.check_output({["java", *TOKENIZER]}, input=b"dog."))
        """
    printed = run_script(tmp_path, script, env=no_java(tmp_path) | variables).stdout
    assert printed.startswith(str(tmp_path / (home if "'" in home else "tmp")))
    assert printed.endswith("b'dog\\n.\\n'\n")


def test_the_installed_script_is_copied_where_a_shell_script_would_not_do(tmp_path, monkeypatch):
    """Windows's way, with a script in place of its launcher."""
    code = "import sys\nfrom capscore.compat._java.program import main\nsys.exit(main())"
    write(tmp_path, {"capscore-java.exe": f"#!{sys.executable}\n{code}"})
    monkeypatch.setattr(launcher, "_SUFFIX", ".exe")
    monkeypatch.setattr(sysconfig, "get_path", lambda *_: str(tmp_path))
    monkeypatch.setenv("CAPSCORE_HOME", str(tmp_path / "cache"))
    variables = environment(no_java(tmp_path))
    assert subprocess.check_output(["java.exe", *TOKENIZER], input=b"a", env=variables) == b"a\n"
    (tmp_path / "capscore-java.exe").unlink()
    with pytest.raises(capscore.ResourceError, match=r"capscore-java\.exe was not found"):
        environment(no_java(tmp_path))


def starting(*calls):
    return "\n".join(["import os, subprocess", *calls])


@pytest.mark.parametrize(
    "call",
    [
        f"subprocess.Popen({['java', *GERMAN]})",
        f"subprocess.Popen({' '.join(['java', *GERMAN])!r} + ' 2> log', shell=True)",
        f"os.system({' '.join(['java', *GERMAN])!r})",
        f"subprocess.Popen({['java', *TOKENIZER]}, cwd='other')",
    ],
)
def test_python_gets_an_exception_in_place_of_a_java_that_would_refuse(tmp_path, call):
    write(tmp_path, {f"other/{TOKENIZER[1]}": "another build"})
    stderr = run_script(tmp_path, starting(call), env=no_java(tmp_path), status=1).stderr
    assert "NoJavaError: capscore cannot stand in for Java: " in stderr


def test_the_real_wrapper_of_a_german_meteor_ends_with_the_reason(tmp_path):
    wrapper = (installed_copy() / "meteor" / "meteor.py").read_text("utf-8")
    write(tmp_path, {"evalcap/meteor/meteor.py": wrapper.replace("'en'", "'de'")})
    script = "from evalcap.meteor.meteor import Meteor\nMeteor().compute_score({1: 'a'}, {1: 'a'})"
    done = run_script(tmp_path, script, env=no_java(tmp_path), status=1)
    assert "is for -l en, and the call has de. Install Java" in done.stderr


def test_missing_data_is_an_exception_before_meteor_starts(tmp_path):
    script = starting(
        "from capscore import ResourceError, resources",
        "def offline(): raise ResourceError('the download failed')",
        "resources.lexicon = offline",
        f"subprocess.Popen({['java', *METEOR]})",
    )
    stderr = run_script(tmp_path, script, env=no_java(tmp_path), status=1).stderr
    assert "cannot stand in for Java: the download failed" in stderr


@pytest.mark.parametrize("way", ["run", "install"])
def test_what_our_java_did_is_said_at_exit(tmp_path, way):
    quietly = "subprocess.run({}, input={!r}, capture_output=True)"
    script = starting(
        "import capscore; capscore.compat.install()" if way == "install" else "",
        quietly.format(["java", *TOKENIZER], b"a"),
        quietly.format(["java", *METEOR], b"SCORE |||  ||| a dog ||| a dog\nEVAL ||| 1 2 x"),
        quietly.format(["java", *GERMAN], b""),
        quietly.format(["java", "-jar", "server.jar"], b""),
    )
    command = launch() if way == "run" else [sys.executable]
    done = run_script(tmp_path, script, command=command, env=recording_java(tmp_path))
    tools, warning, failure, passed_on = done.stderr.splitlines()
    assert tools == "capscore: stood in for Java's PTBTokenizer, METEOR, and replaced no Python."
    assert warning.startswith("capscore: warning: 1 of the references")
    assert "statistics are 23 counts" in failure
    assert passed_on.startswith(f"capscore: passed a call on to {tmp_path / 'recorder' / 'java'}")


def test_a_java_named_by_its_path_does_not_start_in_silence(tmp_path):
    variables = recording_java(tmp_path)
    real = os.path.join(variables["PATH"], "java")
    script = starting(*2 * [f"subprocess.run({[real, *METEOR]}, input=b'')"])
    (notice,) = run_script(tmp_path, script, env=variables).stderr.splitlines()
    assert notice.startswith(f"capscore: {tmp_path / 'main.py'} starts {real}, so capscore does")


def test_a_script_that_puts_its_own_java_first_still_gets_ours(tmp_path):
    recorder = recording_java(tmp_path)["PATH"]
    command = [*launch()[:-1], "/bin/sh", "-c", f'PATH="{recorder}:$PATH" "$@"', "", sys.executable]
    script = starting(f"subprocess.run({['java', *TOKENIZER]}, input=b'dog', check=True)")
    assert run_script(tmp_path, script, command=command).stdout == "dog\n"


def test_python_2_gets_our_java(tmp_path):
    python = shutil.which("python2")
    if not python or subprocess.run([python, "-V"], capture_output=True).returncode:
        pytest.skip("needs Python 2")
    write(tmp_path, {"in.txt": "A dog."})
    script = starting(f"print subprocess.check_output({['java', *TOKENIZER, 'in.txt']}).split()")
    done = run_script(tmp_path, script, command=[*launch()[:-1], python, "-B"])
    assert done.stdout == "['A', 'dog', '.']\n"
    assert done.stderr.endswith("run as they are, with capscore in place of Java.\n")
