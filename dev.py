"""Set up `.venv`, build capscore into it, and run one task. Needs only Python and Rust.

python dev.py example            score the captions in examples/
python dev.py test [ARGS]        the Rust tests, then pytest ARGS on the built wheel
python dev.py lint               ruff, rustfmt, clippy, mypy, radon, import-linter and stubtest
python dev.py format             apply both formatters
python dev.py bench [NAME ARGS]  benches/NAME.py (default: coco), or `kernels` for Criterion
"""

import json
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / ("python.exe" if os.name == "nt" else "python")
MOST_COMPLEXITY = 20
# The stemmer follows its paper step by step, and is easiest to check against it that way.
AS_PUBLISHED = ("porter.py",)


def run(*command: str | Path) -> None:
    path = f"{PROGRAMS}{os.pathsep}{os.environ.get('PATH', '')}"
    env = {**os.environ, "PATH": path, "VIRTUAL_ENV": str(ENVIRONMENT), "PYO3_PYTHON": str(PYTHON)}
    env.pop("PYTHONPATH", None)
    if status := subprocess.run(command, cwd=ROOT, env=env, check=False).returncode:
        sys.exit(status)


def module(*arguments: str | Path) -> None:
    run(PYTHON, "-m", *arguments)


def set_up(*groups: str) -> None:
    """Install these dependency groups, and a wheel of the code as it stands."""
    if shutil.which("cargo") is None:
        sys.exit("cargo was not found. Install Rust (https://rustup.rs) and try again.")
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    module("pip", "install", "-q", "pip>=25.1")
    module("pip", "install", "-q", *(f"--group={group}" for group in ("build", *groups)))
    wheels = ROOT / "target" / "wheels"
    shutil.rmtree(wheels, ignore_errors=True)
    module("maturin", "build", "--release", "--locked", "--quiet", "--out", wheels)
    (wheel,) = wheels.glob("*.whl")
    module("pip", "install", "-q", "--force-reinstall", "--no-deps", wheel)
    module("pip", "install", "-q", wheel)


def check_complexity() -> None:
    """Fail on a function of the source whose cyclomatic complexity is over the limit."""
    command = [str(PYTHON), "-m", "radon", "cc", "--json", "--show-closures", "python"]
    report = json.loads(subprocess.check_output(command, cwd=ROOT))
    tangled = [
        f"{path}:{block['lineno']}: {block['name']} has a complexity of {block['complexity']}"
        for path, blocks in report.items()
        for block in blocks
        if block["complexity"] > MOST_COMPLEXITY and Path(path).name not in AS_PUBLISHED
    ]
    if tangled:
        sys.exit("\n".join([*tangled, f"The limit is {MOST_COMPLEXITY}. Split them."]))


def main(task: str = "", *arguments: str) -> None:
    if task == "example":
        set_up()
        module("capscore", "score", "examples/candidates.json", "examples/references.json")
    elif task == "test":
        set_up("test")
        run("cargo", "test", "--locked", "--quiet", "--package", "capscore-core")
        module("pytest", *arguments)
    elif task == "lint":
        set_up("lint")
        module("ruff", "check")
        module("ruff", "format", "--check")
        run("cargo", "fmt", "--check")
        run("cargo", "clippy", "--locked", "--quiet", "--all-targets", "--", "-D", "warnings")
        module("mypy")
        check_complexity()
        run(PROGRAMS / "lint-imports", "--no-cache", "--no-logo")
        module("mypy.stubtest", "capscore._native", "--allowlist", "tests/stubtest-allowlist.txt")
    elif task == "format":
        set_up("lint")
        module("ruff", "format")
        run("cargo", "fmt")
    elif task == "bench":
        name, *options = arguments or ("coco",)
        if name == "kernels":
            run("cargo", "bench", "--package", "capscore-core", "--bench", name, "--", *options)
        else:
            set_up("bench")
            run(PYTHON, f"benches/{name}.py", *options)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(*sys.argv[1:])
