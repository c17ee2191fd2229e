"""Reading Markdown tables, and compiling LaTeX ones."""

import shutil
import subprocess

import pytest


def cells(markdown):
    rows = [line[2:-2].split(" | ") for line in markdown.splitlines() if line.startswith("|")]
    return {name: dict(zip(rows[0][1:], others, strict=True)) for name, *others in rows[2:]}


def compile_latex(table, folder, engine="pdflatex", packages="booktabs"):
    if not shutil.which(engine):
        pytest.skip(f"{engine} is not on PATH")
    page = rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}{chr(10)}{table}"
    (folder / "paper.tex").write_text(page + "\n\\end{document}\n", "utf-8")
    command = [engine, "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, timeout=120)
    log = done.stdout.decode(errors="replace")
    assert done.returncode == 0, log
    return log
