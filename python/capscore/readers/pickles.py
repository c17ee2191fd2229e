"""Reading pickles without running them."""

import io
import pickle
from collections.abc import Callable, Mapping
from typing import Any

from capscore.errors import InputError

# A few damaged bytes can make the C unpickler claim gigabytes, or overflow the stack in hashing
# nested tuples. The Python one can be guarded against both, and is fast enough up to this size.
_SMALL = 4_000_000
_MOST_NESTED_TUPLES = 1000


def _guarded() -> Any:
    """The Python unpickler, counting the tuples within each tuple."""
    sizes: dict[int, int] = {}
    dispatch: dict[int, Any] = dict(pickle._Unpickler.dispatch)

    def counting(load: Callable[[Any], None]) -> Callable[[Any], None]:
        def load_tuple(unpickler: Any) -> None:
            load(unpickler)
            made = unpickler.stack[-1]
            size = 1 + sum(sizes.get(id(part), 1) for part in made if type(part) is tuple)
            if size > _MOST_NESTED_TUPLES:
                raise RecursionError
            sizes[id(made)] = size

        return load_tuple

    for code in pickle.TUPLE + pickle.TUPLE1 + pickle.TUPLE2 + pickle.TUPLE3:
        dispatch[code] = counting(dispatch[code])
    return type("Guarded", (pickle._Unpickler,), {"dispatch": dispatch})


def load_pickle(
    data: bytes,
    name: str,
    allowed: Mapping[tuple[str, str], Any] | None = None,
    *,
    encoding: str = "latin1",
) -> Any:
    """Unpickle plain data, refusing every class and function but those `allowed`.

    `allowed` maps a module and a name, as the file spells them, to the object to use. Nothing is
    imported. `encoding` is that of Python 2's strings.
    """
    base: Any = _guarded() if len(data) <= _SMALL else pickle.Unpickler

    def find_class(_: object, module: str, attribute: str) -> Any:
        if allowed and (module, attribute) in allowed:
            return allowed[module, attribute]
        raise InputError(
            f"{name} is a pickle that names {f'{module}.{attribute}'[:100]!r}, and loading it "
            "could run code. Save it with plain lists, dicts, strings and numbers only."
        )

    restricted = type("Restricted", (base,), {"find_class": find_class})
    try:
        return restricted(io.BytesIO(data), encoding=encoding).load()
    except InputError:
        raise
    except Exception as error:  # The pickle module documents no narrower set.
        raise InputError(
            f"{name} is not a readable pickle ({type(error).__name__}). Copy or save it again."
        ) from error
