"""Reading pickles without running them."""

import io
import pickle
from collections.abc import Mapping
from typing import Any

from capscore.errors import InputError

# A damaged byte can make the C unpickler claim gigabytes. Python's is fast enough up to this size.
_SMALL = 4_000_000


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

    base: Any = pickle._Unpickler if len(data) <= _SMALL else pickle.Unpickler

    class Restricted(base):  # type: ignore[misc]
        def find_class(self, module: str, attribute: str) -> Any:
            if allowed and (module, attribute) in allowed:
                return allowed[module, attribute]
            raise InputError(
                f"{name} is a pickle that names {f'{module}.{attribute}'[:100]!r}, and loading it "
                "could run code. Save it with plain lists, dicts, strings and numbers only."
            )

    try:
        return Restricted(io.BytesIO(data), encoding=encoding).load()
    except InputError:
        raise
    except Exception as error:  # The pickle module documents no narrower set.
        raise InputError(
            f"{name} is not a readable pickle ({type(error).__name__}). Copy or save it again."
        ) from error
