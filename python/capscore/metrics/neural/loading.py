"""Finding and loading the optional packages, a model and a device, with errors that name them."""

import hashlib
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from capscore.errors import CapscoreError, ResourceError


def need(package: str) -> Any:
    """Import a package of the extra."""
    try:
        return import_module(package)
    except ImportError as error:
        raise ResourceError(
            f"the neural metrics need {package}, which cannot be imported ({error}). "
            "Install it with: pip install 'capscore[neural]'"
        ) from error


@contextmanager
def loading(model: str) -> Iterator[None]:
    """Name the model in whatever goes wrong, and hide transformers' list of unused weights."""
    need("torch")
    logging = need("transformers").logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    if hidden := bars and not getattr(sys.stderr, "isatty", bool)():
        logging.disable_progress_bar()
    try:
        yield
    except CapscoreError:
        raise
    except Exception as error:  # The hub, safetensors and each architecture have their own kinds.
        cause = str(error).strip().partition("\n")[0]
        raise ResourceError(
            f"cannot load the model {model!r}. Give model= its full name on the Hugging Face hub, "
            f"or a folder that holds it. {type(error).__name__}: {cause}"
        ) from error
    finally:
        logging.set_verbosity(verbosity)
        if hidden:
            logging.enable_progress_bar()


def find_revision(model: str, wanted: str | None) -> str:
    """The hub's commit that `wanted` stands for or, for a folder, a digest of its files."""
    if not os.path.isdir(model):
        config = need("huggingface_hub").hf_hub_download(model, "config.json", revision=wanted)
        return Path(config).parent.name
    digest = hashlib.sha256()
    # sentence-transformers keeps its stages in numbered folders. Others may hold old checkpoints.
    for path in sorted([*Path(model).glob("[!.]*"), *Path(model).glob("[0-9]_*/[!.]*")]):
        if path.is_file():
            with path.open("rb") as file:
                while block := file.read(1 << 20):
                    digest.update(block)
    return digest.hexdigest()


def find_device(wanted: str | None) -> str:
    torch = need("torch")
    if wanted is None:
        if torch.cuda.is_available():
            return "cuda"
        return "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        torch.zeros(1, device=wanted).item()
    except (AssertionError, ImportError, RuntimeError) as error:
        cause = str(error).partition("\n")[0]
        raise ResourceError(f"cannot use device={wanted!r}. Try 'cpu'. {cause}") from error
    return wanted


def pretrained(kind: str, model: str, revision: str, **options: Any) -> Any:
    """A network of this class of transformers."""
    load = getattr(need("transformers"), kind).from_pretrained
    return _complete(*load(model, revision=revision, output_loading_info=True, **options))


def _complete(network: Any, report: dict[str, Any]) -> Any:
    """The network, unless transformers has filled in absent weights at random."""
    if absent := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        raise ValueError(f"it lacks {len(absent)} weights, such as {absent[0]}")
    return network


@contextmanager
def refusing_absent_weights() -> Iterator[None]:
    """Check, as `pretrained` does, the networks that another library loads on this thread.

    sentence-transformers has no way to pass on the report, and a second load would double the cost.
    """
    base, thread = need("transformers").PreTrainedModel, threading.get_ident()
    original = vars(base)["from_pretrained"]

    def checked(kind: Any, /, *arguments: Any, **options: Any) -> Any:
        load = original.__get__(None, kind)
        if threading.get_ident() != thread or "output_loading_info" in options:
            return load(*arguments, **options)
        return _complete(*load(*arguments, output_loading_info=True, **options))

    base.from_pretrained = classmethod(checked)
    try:
        yield
    finally:
        base.from_pretrained = original
