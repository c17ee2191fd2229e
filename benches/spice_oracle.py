"""Set up the Java SPICE of the installed pycocoevalcap, and print the folder to put first on PATH.

It needs Java 8, which comes from conda-forge, and CoreNLP 3.6.0 (385 MB), which comes from Maven
Central. So `mvn` and one of `micromamba`, `mamba` and `conda` must be installed. Both downloads go
to FOLDER, and the jars are linked into pycocoevalcap, which then downloads nothing itself.
"""

import argparse
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

JARS = {"stanford-corenlp-3.6.0.jar": "", "stanford-corenlp-3.6.0-models.jar": ":jar:models"}


def run(programs: list[str], *arguments: str) -> None:
    program = next(filter(None, map(shutil.which, programs)), None)
    if program is None:
        sys.exit(f"Install {' or '.join(programs)} first.")
    subprocess.run([program, *arguments], stdout=sys.stderr, check=True)


def set_up(folder: Path) -> Path:
    package = find_spec("pycocoevalcap")
    if package is None or not package.submodule_search_locations:
        sys.exit("Install pycocoevalcap first.")
    library = Path(next(iter(package.submodule_search_locations)), "spice", "lib")
    java, corenlp = folder / "java8", folder / "corenlp"
    if not java.exists():
        channel = ["--override-channels", "-c", "conda-forge"]
        run(
            ["micromamba", "mamba", "conda"], "create", "-y", "-p", str(java), *channel, "openjdk=8"
        )
    for name, classifier in JARS.items():
        if not (corenlp / name).exists():
            artifact = f"-Dartifact=edu.stanford.nlp:stanford-corenlp:3.6.0{classifier}"
            run(["mvn"], "-q", "-B", "dependency:copy", artifact, f"-DoutputDirectory={corenlp}")
        if not (library / name).exists():
            (library / name).unlink(missing_ok=True)
            try:
                (library / name).symlink_to(corenlp / name)
            except OSError:  # Windows allows links only to some users.
                shutil.copy(corenlp / name, library)
    return java / "Library" / "bin" if sys.platform == "win32" else java / "bin"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    print(set_up(parser.parse_args().folder.resolve()))
