"""`WMD` can be imported, for the programs that import it and never use it."""

from capscore.compat._errors import NotProvidedError


class WMD:
    def __init__(self, *arguments: object, **options: object) -> None:
        raise NotProvidedError("WMD (word mover's distance)")
