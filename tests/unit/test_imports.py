"""No module imports itself by way of others, not even late. import-linter sees only siblings."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

SOURCE = Path(__file__).parents[2] / "python"
MODULES = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in SOURCE.rglob("*.py")
}


def imported(node):
    if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        return
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        for alias in node.names:
            inner = f"{node.module}.{alias.name}"
            yield inner if inner in MODULES else node.module
    for child in ast.iter_child_nodes(node):
        yield from imported(child)


def test_there_is_no_cycle():
    trees = {name: ast.parse(path.read_text("utf-8")) for name, path in MODULES.items()}
    graph = {name: MODULES.keys() & imported(tree) for name, tree in trees.items()}
    assert len(list(TopologicalSorter(graph).static_order())) == len(MODULES) > 100
