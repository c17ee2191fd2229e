"""`capscore run` and `install()`: what the hook replaces, what it leaves, and the process."""

import os
import shutil
import signal
import subprocess
import sys
import zipfile

import pytest

from capscore.cli import main
from capscore.compat import _copies, _layout, _process, _upstreams
from capscore.compat._blobs import blob_id
from drop_in_cases import installed_copy, launch, run_script, write
from java_stand_in import posix_only
from shared_data import shared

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


def unedited(folder):
    """The Python files of the real pycocoevalcap, without its jars."""
    package = installed_copy()
    return {
        f"{folder}/{path.relative_to(package).as_posix()}": path.read_text("utf-8")
        for path in package.rglob("*.py")
    }


ALL_SIX = """
    from importlib import import_module
    from whose import whose
    names = "bleu.bleu cider.cider meteor.meteor rouge.rouge tokenizer.ptbtokenizer eval".split()
    classes = "Bleu Cider Meteor Rouge PTBTokenizer COCOEvalCap".split()
    modules = [import_module(f"{copy}.{{name}}") for name in names]
    whose(*map(getattr, modules, classes))
    """


@pytest.mark.parametrize("name", ["pycocoevalcap", "lib.evalcap"])
def test_an_edited_copy_runs_as_it_is(tmp_path, name):
    files = copy(name.replace(".", "/"), regular=True)
    seen, (notice,) = owners(tmp_path, files, ALL_SIX.format(copy=name))
    assert seen == ["theirs"] * 6
    assert notice.startswith(f"capscore: leaving {name} ({tmp_path.joinpath(*name.split('.'))})")
    assert f"bleu, cider, rouge in slow Python. --replace {name} is faster" in notice


@pytest.mark.parametrize("name", ["pycocoevalcap", "lib.evalcap"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_an_unedited_copy_is_replaced_under_any_name(tmp_path, name, line_end):
    for file, text in unedited(name.replace(".", "/")).items():
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file).write_bytes(text.replace("\n", line_end).encode())
    seen, notices = owners(tmp_path, {}, ALL_SIX.format(copy=name))
    assert seen == ["ours"] * 6
    assert notices == [f"capscore: replacing {name} ({tmp_path.joinpath(*name.split('.'))})."]


@pytest.mark.parametrize(
    ("edited", "wanted"),
    [
        ("cider/cider_scorer.py", "ours theirs ours ours ours theirs"),
        ("eval.py", "ours ours ours ours ours theirs"),
        ("meteor/meteor-1.5.jar", "ours ours theirs ours ours theirs"),
        ("meteor/data/paraphrase-en.gz", "ours ours theirs ours ours theirs"),
        ("tokenizer/stanford-corenlp-3.4.1.jar", "ours ours ours ours theirs theirs"),
        ("spice/spice-1.0.jar", "ours ours ours ours ours theirs"),
    ],
)
def test_one_edit_keeps_its_metric_and_the_evaluator(tmp_path, edited, wanted):
    shutil.copytree(
        installed_copy(), tmp_path / "evalcap", ignore=shutil.ignore_patterns("*.[jg]*")
    )
    with (tmp_path / "evalcap" / edited).open("a") as file:
        file.write("\n# Edited.\n")
    seen, (notice,) = owners(tmp_path, {}, ALL_SIX.format(copy="evalcap"))
    assert seen == wanted.split()
    assert notice.startswith("capscore: replacing bleu, ")
    assert ("slow Python" in notice) == edited.startswith("cider")


def test_an_edited_file_that_joins_the_installed_namespace_is_not_passed_over(tmp_path):
    installed_copy()
    files = {"pycocoevalcap/cider/cider.py": THEIRS}
    seen, _ = owners(tmp_path, files, ALL_SIX.format(copy="pycocoevalcap"))
    assert seen == ["ours", "theirs", "ours", "ours", "ours", "theirs"]


def test_a_copy_whose_files_cannot_be_examined_runs_as_it_is(tmp_path):
    with zipfile.ZipFile(tmp_path / "copy.zip", "w") as archive:
        for name, text in copy("pycocoevalcap", regular=True).items():
            archive.writestr(name, text)
    script = f"    import sys; sys.path.insert(0, 'copy.zip'){ALL_SIX.format(copy='pycocoevalcap')}"
    seen, (notice,) = owners(tmp_path, {}, script)
    assert seen == ["theirs"] * 6
    assert "leaving pycocoevalcap" in notice


def test_the_ids_are_those_of_the_known_copies():
    rows = [line.split("\t") for line in shared("spec/known-copies.tsv").read_text().splitlines()]
    published = {}
    for repository, _, path, full_id in rows[1:]:
        published.setdefault(repository, {})[path.rpartition("/")[2][:-3]] = full_id[:16]
    # These have no stand-in that does the same.
    del published["cuhksz-nlp/R2Gen"]["eval"], published["ruotianluo/cider"]["eval"]
    del published["ruotianluo/coco-caption"]["wmd"]
    assert [one.ids for one in _upstreams.UPSTREAMS[1:]] == list(published.values())
    assert blob_id(b"") == "e69de29bb2d1d643"


@pytest.mark.parametrize("upstream", _upstreams.UPSTREAMS)
def test_each_known_upstream_gets_its_own_stand_ins(tmp_path, monkeypatch, upstream):
    """The files are not ours to keep, so here each holds its id, and is taken at its word."""
    monkeypatch.setattr(_layout, "blob_id", bytes.decode)
    monkeypatch.setattr(_copies, "find_spec", lambda name: None)
    folders = {stem: part for part, stems in _layout.METRICS.items() for stem in stems}
    folders["tokenizer"] = ""
    write(tmp_path, {f"./{folders.get(s, '')}/{s}.py": text for s, text in upstream.ids.items()})
    found = _copies.Copy("renamed", [str(tmp_path)], (), ())
    wanted = {stem: upstream.stand_ins.get(stem) for stem in upstream.ids}
    assert {stem: found.stand_ins.get(stem) for stem in upstream.ids} == wanted
    assert found.notice() == f"replacing renamed ({tmp_path})."

    # Where gensim is installed, the evaluator that has WMD is left to compute it.
    monkeypatch.setattr(_copies, "find_spec", lambda name: name == "gensim")
    lost = (
        found.stand_ins.keys() - _copies.Copy("renamed", [str(tmp_path)], (), ()).stand_ins.keys()
    )
    assert lost == ({"eval"} if "eval_spice" in upstream.ids else set())


def test_the_files_of_two_upstreams_do_not_make_one_metric(tmp_path, monkeypatch):
    monkeypatch.setattr(_layout, "blob_id", bytes.decode)
    first, second = (upstream.ids for upstream in _upstreams.UPSTREAMS[:2])
    write(tmp_path, {"bleu/bleu.py": first["bleu"], "bleu/bleu_scorer.py": second["bleu_scorer"]})
    assert _copies.Copy("renamed", [str(tmp_path)], (), ()).stand_ins == {}


@pytest.mark.parametrize("regular", [False, True])
def test_replace_reaches_copies_under_any_parent_and_on_the_path(tmp_path, regular):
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
        command=launch("--replace=pycocoevalcap", "--replace=pyciderevalcap"),
    )
    assert seen == ["ours"] * 9 + ["theirs"] * 2
    assert [line.split()[1:3] for line in notices] == [
        ["replacing", "pycocoevalcap"],
        ["replacing", "lib.tools.pycocoevalcap"],
        ["replacing", "lib.cider.pyciderevalcap"],
        ["replacing", "pycocoevalcap"],
    ]
    assert str(tmp_path / "lib" / "tools" / "pycocoevalcap") in notices[1]


def test_a_copy_that_is_missing(tmp_path):
    seen, _ = owners(
        tmp_path,
        {"empty/README": "", "submodule/pycocoevalcap/README": ""},
        """
        from whose import whose
        from empty.pycocoevalcap.rouge import Rouge
        from submodule.pycocoevalcap.eval import Bleu
        from coco_caption.pycocoevalcap.eval_spice import COCOEvalCapSpice
        from pyciderevalcap.cider.cider import Cider
        from pycocoevalcap.wmd.wmd import WMD
        from nlgeval import NLGEval
        from nlgeval.pycocoevalcap.meteor.meteor import Meteor
        whose(Bleu, Rouge, COCOEvalCapSpice, Cider, WMD, NLGEval, Meteor)
        assert "nlgeval" in Meteor.__module__ and "pyciderevalcap" in Cider.__module__
        """,
    )
    assert seen == ["ours"] * 7


@pytest.mark.parametrize("broken", ["__init__.py", "eval.py"])
def test_an_edited_python_2_copy_fails_until_it_is_replaced(tmp_path, broken):
    write(tmp_path, {f"old/pycocoevalcap/{broken}": "print 'Python 2'"})
    script = "from old.pycocoevalcap.eval import Bleu"
    notice, *error = run_script(tmp_path, script, status=1).stderr.splitlines()
    assert "--replace old.pycocoevalcap runs even a Python 2 copy" in notice
    assert error[-1].startswith("SyntaxError")
    run_script(tmp_path, script, command=launch("--replace=old.pycocoevalcap"))


def test_a_copy_in_a_folder_that_is_no_package_is_replaced_by_its_parts(tmp_path):
    script = """
        import sys
        from whose import whose
        sys.path.append("coco-eval")
        from bleu.bleu import Bleu
        from cider.cider import Cider
        whose(Bleu, Cider)
        """
    seen, (notice,) = owners(tmp_path, copy("coco-eval"), script, command=launch("--replace=bleu"))
    assert seen == ["ours", "theirs"]
    assert "Python. --replace cider --replace meteor " in notice


@pytest.mark.parametrize(
    ("command", "whose"),
    [
        (
            "['java', '-jar', '-Xmx1G', JAR, '-', '-', '-stdio', '-l', 'en', '-norm']  # '-t'",
            "ours",
        ),
        ("['java', '-jar', JAR, '-', '-', '-stdio', '-l', 'en', '-norm', '-t', 'hter']", "theirs"),
        ('f"java -jar {JAR} - - -stdio -l en -t hter -norm"', "theirs"),
        ("['java', '-jar', JAR, '-', '-', '-stdio', '-l', 'de', '-norm']", "theirs"),
        ("['java', '-jar', JAR, '-', '-', '-stdio', '-l', JAR, '-norm']", "theirs"),
        ("['java', '-jar', JAR, '-', '-', '-stdio', '-l', 'en']", "theirs"),
    ],
)
def test_replace_never_gives_the_standard_meteor_for_another_setting(tmp_path, command, whose):
    files = copy("evalcap") | {"evalcap/meteor/meteor.py": f"{THEIRS}JAR = ''\nCALL = {command}"}
    script = ALL_SIX.format(copy="evalcap")
    seen, (notice,) = owners(tmp_path, files, script, command=launch("--replace=evalcap"))
    assert seen == ["ours", "ours", whose, "ours", "ours", whose]
    assert ("METEOR has settings of its own" in notice) == (whose == "theirs")


def test_a_copy_downloads_corenlp_only_for_a_jar_that_needs_the_real_java(tmp_path):
    module = "FOLDER = 'lib'\ndef get_stanford_models(): print('downloading')"
    files = {"evalcap/spice/get_stanford_models.py": module, "evalcap/spice/spice.py": ""}
    script = """
        from evalcap.spice.get_stanford_models import FOLDER, get_stanford_models
        get_stanford_models()
        """
    assert owners(tmp_path, files, script)[0] == []
    assert owners(tmp_path, {"evalcap/spice/spice-1.0.jar": "other"}, script)[0] == ["downloading"]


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
    done = run_script(tmp_path, script, command=launch("--replace=pycocoevalcap"))
    first, second = done.stdout.splitlines()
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
    seen, notices = owners(
        tmp_path,
        files,
        f"""
        from importlib import import_module, util
        from whose import whose
        names = {names!r}
        whose(*(import_module(name.replace("/", ".")).Bleu for name in names))
        assert util.find_spec("spice") is None and util.find_spec("wrappers.bleu") is None
        """,
    )
    assert seen == ["theirs"] * 9
    assert [line.split()[2] for line in notices] == ["pycocoevalcap"]


def test_replace_tells_the_evaluation_folders_of_two_forks_apart(tmp_path):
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
        command=launch("--replace=evaluation"),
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
def test_keep_wins_over_replace(tmp_path, keep, wanted):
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
        command=launch("--replace=pycocoevalcap", *(f"--keep={name}" for name in keep)),
    )
    assert seen == wanted.split()


def test_keep_leaves_an_unedited_copy_alone(tmp_path):
    script = ALL_SIX.format(copy="pycocoevalcap")
    command = launch("--keep=pycocoevalcap")
    seen, (notice,) = owners(tmp_path, unedited("pycocoevalcap"), script, command=command)
    assert seen == ["theirs"] * 6
    assert notice.endswith("as it is, with capscore in place of Java.")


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
    copies = ["evalcap", "lib.eval_func", "absent.", "metrics", "pycxevalcap"]
    assert [line.split()[2] for line in notices[:-2]] == copies
    assert notices[-2].startswith("capscore: replacing cider, ciderD of tfidf")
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


def test_replace_gives_forks_their_own_tokenizers(tmp_path):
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
    command = launch("--replace=evaluation", "--replace=pyciderevalcap")
    assert run_script(tmp_path, script, command=command).stdout.splitlines() == [
        "{0: ['dog']}",
        "{7: ['dog']}",
        str([{"image_id": 7, "caption": ["cat"]}] * 2),
    ]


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
    assert _process._wait_for(["python", "a.py"], {}) == [os.path.normcase(program), "a.py"]


def test_install_after_the_import_replaces_the_modules_and_warns(tmp_path):
    seen, lines = owners(
        tmp_path,
        copy("lib/pycocoevalcap", regular=True),
        """
        from whose import whose
        from lib import pycocoevalcap as early
        from lib.pycocoevalcap.bleu.bleu import Bleu as Early
        import capscore, lib
        capscore.compat.install(replace="lib")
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
        command=launch("--replace=pycocoevalcap"),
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
