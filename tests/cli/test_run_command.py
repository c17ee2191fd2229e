"""`capscore run` and `install()`: what the hook replaces, what it leaves, and the process."""

import os
import signal
import subprocess
import sys

import pytest

from capscore.cli import main, run
from drop_in_cases import launch, run_script, write

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")

SCORERS = ["bleu/bleu", "cider/cider", "meteor/meteor", "rouge/rouge"]
FILES = [*SCORERS, "bleu/bleu_scorer", "cider/cider_scorer"]
CLASSES = "Bleu = Cider = CiderD = Meteor = Rouge = PTBTokenizer = COCOEvalCap = RefEvaluation"
THEIRS = f"class Theirs: pass\n{CLASSES} = Theirs\n"
WHOSE = """
def whose(*things):
    print(*("ours" if one.__module__.startswith("capscore.") else "theirs" for one in things))
"""


def copy(folder, others=("eval", "tokenizer/ptbtokenizer"), *, regular=False):
    """The files of a vendored copy, in which every class is called `Theirs`."""
    files = {f"{folder}/{name}.py": THEIRS for name in [*FILES, *others]}
    if regular:
        files |= {f"{os.path.dirname(name)}/__init__.py": "" for name in files}
    return files


def owners(folder, files, script, **options):
    write(folder, {**files, "whose.py": WHOSE})
    done = run_script(folder, script, **options)
    return done.stdout.split(), done.stderr.splitlines()


@pytest.mark.parametrize("regular", [False, True])
def test_copies_under_any_parent_and_on_the_path(tmp_path, regular):
    files = {
        **copy("pycocoevalcap", ["eval", "added", "bleu/added"], regular=regular),
        **copy("lib/tools/pycocoevalcap", regular=regular),
        **copy("third-party/pycocoevalcap", regular=regular),
        "lib/tools/relative.py": "from .pycocoevalcap.cider.cider import Cider",
        "lib/cider/pyciderevalcap/ciderD/ciderD.py": THEIRS,
    }
    seen, notices = owners(
        tmp_path,
        files,
        """
        import sys
        from whose import whose
        import pycocoevalcap.bleu.bleu
        from pycocoevalcap import eval, added
        from pycocoevalcap.bleu import added as deeper
        from pycocoevalcap.meteor import Meteor
        from lib.tools.relative import Cider
        from lib.cider.pyciderevalcap.ciderD.ciderD import CiderD
        whose(pycocoevalcap.bleu.bleu.Bleu, eval.COCOEvalCap, Meteor, Cider, CiderD)
        sys.path.insert(0, "third-party/pycocoevalcap")
        from tokenizer.ptbtokenizer import PTBTokenizer
        from eval import COCOEvalCap
        from bleu.bleu import Bleu
        sys.path.insert(0, "third-party/pycocoevalcap/rouge")
        from rouge import Rouge
        whose(PTBTokenizer, COCOEvalCap, Bleu, Rouge, added.Bleu, deeper.Bleu)
        """,
    )
    assert seen == ["ours"] * 9 + ["theirs"] * 2
    assert [line.split()[2] for line in notices] == [
        "pycocoevalcap",
        "lib.tools.pycocoevalcap",
        "lib.cider.pyciderevalcap",
        "pycocoevalcap",
    ]
    assert str(tmp_path / "lib" / "tools" / "pycocoevalcap") in notices[1]


def test_a_copy_that_is_missing_or_broken(tmp_path):
    seen, _ = owners(
        tmp_path,
        {"old/pycocoevalcap/__init__.py": "print 'Python 2'", "empty/README": ""},
        """
        from whose import whose
        from old.pycocoevalcap.eval import Bleu
        from empty.pycocoevalcap.rouge import Rouge
        from coco_caption.pycocoevalcap.eval_spice import COCOEvalCapSpice
        from pyciderevalcap.cider.cider import Cider
        from pycocoevalcap.wmd.wmd import WMD
        from nlgeval import NLGEval
        from nlgeval.pycocoevalcap.meteor.meteor import Meteor
        whose(Bleu, Rouge, COCOEvalCapSpice, Cider, WMD, NLGEval, Meteor)
        """,
    )
    assert seen == ["ours"] * 7


def test_a_name_that_was_added_to_a_replaced_module_is_explained(tmp_path):
    files = {
        "pycocoevalcap/__init__.py": "added = 1",
        "pycocoevalcap/first.py": "from . import second",
        "pycocoevalcap/second.py": "from . import first",
    }
    script = """
        import pycocoevalcap.first
        from pycocoevalcap.meteor import meteor
        for module, name in (pycocoevalcap, "added"), (meteor, "METEOR_JAR"):
            try:
                getattr(module, name)
            except AttributeError as error:
                print(error)
        """
    write(tmp_path, files)
    first, second = run_script(tmp_path, script).stdout.splitlines()
    assert first.startswith("capscore does not provide pycocoevalcap.added.")
    assert "METEOR_JAR" in second
    assert "--keep" in second


def test_threads_can_import_at_once(tmp_path):
    script = """
        from concurrent.futures import ThreadPoolExecutor
        def load(_):
            from pycocoevalcap.eval import Bleu
            return Bleu
        print(len(set(ThreadPoolExecutor(8).map(load, range(8)))))
        """
    done = run_script(tmp_path, script)
    assert (done.stdout, done.stderr.count("replacing")) == ("1\n", 1)


def test_namesakes_are_left_alone(tmp_path):
    names = ["bleu", "cider/cider", "eval", "tokenizer", "evaluation/bleu/bleu", "nlgeval"]
    names += ["evaluation/tokenizer", "wrappers/pycocoevalcap", "pycocoevalcap/wmd/wmd"]
    files = {f"{name}.py": THEIRS for name in names}
    files |= copy("edited") | copy("other/evaluation")
    seen, notices = owners(
        tmp_path,
        files,
        f"""
        from importlib import import_module, util
        from whose import whose
        names = {names!r} + ["edited/bleu/bleu", "other/evaluation/cider/cider"]
        whose(*(import_module(name.replace("/", ".")).Bleu for name in names))
        assert util.find_spec("spice") is None and util.find_spec("wrappers.bleu") is None
        """,
    )
    assert seen == ["theirs"] * 11
    assert [line.split()[2] for line in notices] == ["pycocoevalcap"]


def test_the_evaluation_folders_of_known_forks(tmp_path):
    files = copy("evaluation", ["tokenizer"]) | {
        "evaluation/cider/__init__.py": "from .cider import Cider",
        "evaluation/__init__.py": """
            from .cider import Cider
            from .tokenizer import PTBTokenizer
            def compute_scores(): pass
            """,
        **copy("refer/evaluation", ["refEvaluation", "tokenizer/ptbtokenizer"]),
    }
    seen, _ = owners(
        tmp_path,
        files,
        """
        import sys, evaluation
        from whose import whose
        sys.path.insert(0, "refer/evaluation")
        from refEvaluation import RefEvaluation
        from bleu.bleu import Bleu
        whose(evaluation.compute_scores, RefEvaluation, Bleu)
        print(evaluation.Cider(), evaluation.PTBTokenizer.tokenize(["Dog."])[0][0])
        """,
    )
    assert seen == ["theirs", "ours", "ours", "CIDEr", "dog"]


@pytest.mark.parametrize(
    ("keep", "wanted"),
    [
        (["lib"], "theirs theirs theirs ours"),
        (["lib.pycocoevalcap"], "theirs theirs theirs ours"),
        (["pycocoevalcap"], "theirs theirs theirs theirs"),
        (["li", "pycoco"], "ours ours ours ours"),
        # Our evaluator would not call the CIDEr that is kept, so theirs is kept with it.
        (["lib.pycocoevalcap.cider.cider_scorer"], "ours theirs theirs ours"),
    ],
)
def test_keep(tmp_path, keep, wanted):
    seen, _ = owners(
        tmp_path,
        copy("lib/pycocoevalcap") | copy("pycocoevalcap"),
        """
        from whose import whose
        from lib.pycocoevalcap.bleu.bleu import Bleu
        from lib.pycocoevalcap.cider.cider import Cider
        from lib.pycocoevalcap.eval import COCOEvalCap
        from pycocoevalcap.cider import cider
        whose(Bleu, Cider, COCOEvalCap, cider.Cider)
        """,
        command=launch(*(f"--keep={name}" for name in keep)),
    )
    assert seen == wanted.split()


def test_renamed_copies(tmp_path):
    flat = ["cider", "cider_scorer", "meteor", "ptbtokenizer", "own"]
    files = {
        **copy("evalcap", regular=True),
        **copy("lib/eval_func"),
        **copy("tools/pycxevalcap"),
        **copy("tfidf", ["ciderD/ciderD"]),
        **{f"metrics/{name}.py": THEIRS for name in flat},
        "metrics/__init__.py": "from .own import Bleu as Own",
        "other/metrics/bleu.py": THEIRS,
    }
    names = ["evalcap", "eval_func", "metrics", "pycxevalcap", "absent", "tfidf", "misspelled"]
    seen, notices = owners(
        tmp_path,
        files,
        """
        import sys
        from whose import whose
        from evalcap.meteor.meteor import Meteor
        from evalcap.tokenizer.ptbtokenizer import PTBTokenizer
        from lib.eval_func.rouge.rouge import Rouge
        from absent.cider.cider import Cider
        from metrics import Own, cider, meteor, ptbtokenizer
        from other.metrics.bleu import Bleu
        sys.path.append("tools/pycxevalcap")
        from eval import COCOEvalCap
        whose(Meteor, PTBTokenizer, Rouge, Cider, COCOEvalCap)
        whose(cider.Cider, meteor.Meteor, ptbtokenizer.PTBTokenizer, Own, Bleu)
        from tfidf.cider.cider import Cider
        assert "pyciderevalcap" in Cider.__module__
        """,
        command=launch(*(f"--replace={name}" for name in names)),
    )
    assert seen == ["ours"] * 8 + ["theirs"] * 2
    copies = ["evalcap", "lib.eval_func", "absent.", "metrics", "pycxevalcap", "tfidf"]
    assert [line.split()[2] for line in notices[:-1]] == copies
    assert notices[-1].startswith("capscore: nothing was replaced in misspelled")


def test_install_takes_a_renamed_copy_and_keeps_part_of_it(tmp_path):
    script = """
        import capscore.compat
        from whose import whose
        capscore.compat.install(replace="evalcap", keep=["evalcap.cider"])
        from evalcap import eval
        from evalcap.bleu.bleu import Bleu
        from evalcap.cider.cider import Cider
        whose(Bleu, Cider, eval.COCOEvalCap)
        """
    seen, notices = owners(tmp_path, copy("evalcap"), script, command=[sys.executable])
    assert (seen, len(notices)) == (["ours", "theirs", "theirs"], 1)


def test_forks_whose_tokenizers_would_start_java(tmp_path):
    java = "class PTBTokenizer: command = ['java', '-cp', 'stanford-corenlp-3.4.1.jar']"
    files = {
        "evaluation/tokenizer.py": java,
        "pyciderevalcap/tokenizer/ptbtokenizer.py": java,
        "pyciderevalcap/eval.py": "from .tokenizer.ptbtokenizer import PTBTokenizer",
    }
    script = """
        from evaluation.tokenizer import PTBTokenizer
        print(PTBTokenizer.tokenize(["Dog."]))
        from pyciderevalcap.eval import PTBTokenizer
        print(PTBTokenizer("gts").tokenize({7: [{"caption": "Dog."}]}))
        print(PTBTokenizer("res").tokenize([{"image_id": 7, "caption": "Cat."}] * 2))
        from nlgeval.pycocoevalcap.bleu.bleu import Bleu
        Bleu(4).compute_score({1: ["a"]}, {1: ["a"]})
        """
    write(tmp_path, files)
    assert run_script(tmp_path, script).stdout.splitlines() == [
        "{0: ['dog']}",
        "{7: ['dog']}",
        str([{"image_id": 7, "caption": ["cat"]}] * 2),
    ]


def test_java_does_not_start_in_silence_after_a_replacement(tmp_path):
    start = """
        import contextlib, subprocess
        for _ in range(2):
            with contextlib.suppress(FileNotFoundError):
                subprocess.Popen(["absent/java", "-jar", "meteor-1.5.jar"])
        """
    _, notices = owners(tmp_path, {"mine.py": start}, "import pycocoevalcap.bleu, mine")
    assert len(notices) == 2
    assert f"{tmp_path / 'mine.py'} is not replaced, and starts Java" in notices[1]


def test_a_launcher_knows_that_its_worker_replaced_something(tmp_path):
    script = """
        import subprocess, sys
        subprocess.run([sys.executable, "-c", "import pycocoevalcap.bleu"], check=True)
        subprocess.run([sys.executable, "-c", "pass"], check=True)
        """
    _, notices = owners(tmp_path, {}, script)
    assert [line.split()[1] for line in notices] == ["replacing"]


def test_where_a_process_cannot_be_replaced_the_command_is_found_on_the_path(tmp_path, monkeypatch):
    program = tmp_path / ("python" if os.name == "posix" else "python.exe")
    program.touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(subprocess, "call", lambda command, env: [*map(os.path.normcase, command)])
    assert run._wait_for(["python", "a.py"], {}) == [os.path.normcase(program), "a.py"]


def test_install_after_the_import_replaces_the_modules_and_warns(tmp_path):
    seen, lines = owners(
        tmp_path,
        copy("lib/pycocoevalcap", regular=True),
        """
        from whose import whose
        from lib import pycocoevalcap as early
        from lib.pycocoevalcap.bleu.bleu import Bleu as Early
        import capscore, lib
        capscore.compat.install()
        capscore.compat.install()
        from lib.pycocoevalcap.bleu.bleu import Bleu
        whose(Early, Bleu, early.bleu.bleu.Bleu, lib.pycocoevalcap.bleu.bleu.Bleu)
        """,
        command=[sys.executable],
    )
    assert seen == ["theirs", "ours", "ours", "ours"]
    assert sum("bleu.bleu was imported before" in line for line in lines) == 1
    assert sum(line.startswith("capscore: replacing") for line in lines) == 1


def test_a_patch_takes_effect_and_the_installed_data_is_still_found(tmp_path):
    pytest.importorskip("pycocoevalcap")
    script = """
        import pycocoevalcap.eval, capscore.compat.pycocoevalcap.eval as ours
        from capscore.resources import sources
        pycocoevalcap.eval.Spice = None
        assert ours.Spice is None and list(sources.installed())
        """
    assert "site-packages" in run_script(tmp_path, script).stderr


def test_children_are_reached_and_the_notice_is_given_once(tmp_path):
    (tmp_path / "tmp").mkdir()
    seen, notices = owners(
        tmp_path,
        copy("pycocoevalcap"),
        """
        import multiprocessing, subprocess, sys
        from whose import whose

        def work():
            from pycocoevalcap.bleu.bleu import Bleu
            whose(Bleu)

        if __name__ == "__main__":
            child = multiprocessing.get_context("spawn").Process(target=work)
            child.start()
            child.join()
            subprocess.run([sys.executable, "-c", "import main; main.work()"], check=True)
            work()
        """,
        env={"TMPDIR": str(tmp_path / "tmp")},
    )
    assert (seen, len(notices)) == (["ours"] * 3, 1)
    assert list((tmp_path / "tmp").iterdir()) == []


def test_an_existing_sitecustomize_still_runs(tmp_path):
    write(tmp_path, {"site/sitecustomize.py": "print('customized'); MARK = 1"})
    paths = os.pathsep.join(filter(None, [str(tmp_path / "site"), os.environ.get("PYTHONPATH")]))
    done = run_script(
        tmp_path,
        """
        import sitecustomize, sys, pycocoevalcap.bleu
        assert sitecustomize.MARK and not any("_startup" in entry for entry in sys.path)
        """,
        env={"PYTHONPATH": paths},
    )
    assert done.stdout.split() == ["customized"] * 2  # Once for `capscore` itself.
    assert "replacing pycocoevalcap" in done.stderr


def test_a_python_without_capscore_borrows_it(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    python = tmp_path / "env" / ("bin" if os.name == "posix" else "Scripts") / "python"
    write(tmp_path, {"inner.py": "import pycocoevalcap.bleu as b; print(b.Bleu.__module__)"})
    script = f"""
        import os, subprocess
        os.environ["PYTHONPATH"] = os.environ["PYTHONPATH"].split(os.pathsep)[0]
        subprocess.run([{str(python)!r}, "inner.py"], check=True)
        """
    assert run_script(tmp_path, script).stdout.startswith("capscore.compat")


def test_arguments_input_and_status_pass_through():
    script = "import sys; print(sys.argv[1:], input()); sys.exit(7)"
    command = [*launch(), "-u", "-c", script, "--keep", "-I", "--", "a b"]
    done = subprocess.run(command, input="typed", capture_output=True, text=True, check=False)
    assert done.returncode == 7
    assert done.stderr.startswith("capscore: nothing was replaced: -c imported no copy")
    assert done.stdout == "['--keep', '-I', '--', 'a b'] typed\n"


@posix_only
@pytest.mark.parametrize(("name", "status"), [("SIGTERM", 9), ("SIGKILL", -9)])
def test_signals_reach_the_program(name, status):
    script = (
        "import signal, sys, time; signal.signal(signal.SIGTERM, lambda *_: sys.exit(9));"
        "print(flush=True); time.sleep(60)"
    )
    with subprocess.Popen([*launch(), "-c", script], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(getattr(signal, name))
        assert process.wait() == status


@posix_only
def test_a_shell_gets_the_usual_sigpipe():
    command = [*launch()[:-1], "sh", "-c", "kill -PIPE $$"]
    assert subprocess.run(command, check=False).returncode == -signal.SIGPIPE


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give a command"),
        (["--"], "give a command"),
        (["--keep", "a/b", "--", "absent"], "cannot keep 'a/b'"),
        (["--replace", "a b", "--", "absent"], "cannot replace 'a b'"),
        (["--", "absent/python3", "-X", "dev", "-uI", "a.py"], "python -uI ignores"),
        (["--", "absent/eval.py"], "capscore run -- python absent/eval.py"),
    ],
)
def test_refusals(capsys, arguments, message):
    before = [signal.getsignal(number) for number in signal.valid_signals()]
    assert main(["run", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert [signal.getsignal(number) for number in signal.valid_signals()] == before
