"""What users' programs depend on. Lines may be added to the record; none may change or go."""

import argparse
import inspect
from importlib import import_module
from pathlib import Path

import capscore
from capscore import cli
from capscore.metrics import Metric, TextMetric, registry

RECORD = Path(__file__).parents[1] / "fixtures" / "public-surface.txt"
MODULES = [
    "capscore",
    *(
        f"capscore.{name}"
        for name in ("analysis", "compat", "integrations", "metrics", "scenegraph")
    ),
]
MADE_BY_USERS = ("Accumulator", "ReadOptions", "Reward", "Scorer", "TextMetric", "TextReward")


def parameters(name, function):
    yield name
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        where = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else place
        default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
        if parameter.name != "self":
            yield f"{name}({where}: {parameter.name}{default})"


def members(name, value):
    if inspect.isfunction(value):
        yield from parameters(name, value)
    elif not inspect.isclass(value) or issubclass(value, Exception) or value is Metric:
        yield name
    elif issubclass(value, Metric | TextMetric) and value is not TextMetric:
        yield from parameters(name, value)
    else:
        yield from parameters(name, value) if value.__name__ in MADE_BY_USERS else [name]
        own = [base for base in value.__mro__ if base is value or base.__name__ == "FrequencyTable"]
        for member in {n for base in own for n in (*vars(base), *inspect.get_annotations(base))}:
            if member == "__call__" or not member.startswith("_"):
                found = getattr(value, member, None)
                full = f"{name}.{member}"
                yield from parameters(full, found) if callable(found) else [full]


def flags(command, parser):
    for action in parser._actions:
        yield from (f"{command} {flag}" for flag in action.option_strings if "-h" not in flag[:3])
        if isinstance(action.choices, dict):
            for name, inner in action.choices.items():
                yield f"{command} {name}"
                yield from flags(f"{command} {name}", inner)


def surface():
    for module in map(import_module, MODULES):
        for name in module.__all__:
            yield from members(f"{module.__name__}.{name}", getattr(module, name))
    for command in cli._COMMANDS:
        parser = argparse.ArgumentParser(add_help=False)
        import_module(f"capscore.cli.{command}").add_arguments(parser)
        yield f"$ {command}"
        yield from flags(f"$ {command}", parser)
    yield from (f"metric {name.lower()}" for name in registry.NEURAL)
    for name in registry.NAMED.keys() - set(map(str.lower, registry.NEURAL)):
        (metric,) = registry.resolve(name)
        yield f"metric {name}: {' '.join(metric.keys + metric.details)}"
    yield from (f"tokenizer {name}" for name in import_module("capscore.tokenizers").NAMES)


def test_the_public_surface_is_the_recorded_one():
    assert set(surface()) == set(RECORD.read_text("utf-8").splitlines())


def test_the_reference_lists_every_public_name():
    page = (Path(__file__).parents[2] / "docs" / "api.md").read_text("utf-8")
    names = [name for module in map(import_module, MODULES) for name in module.__all__]
    assert [name for name in names if name not in page] == ["__version__"]
    assert capscore.__version__.count(".") == 2
