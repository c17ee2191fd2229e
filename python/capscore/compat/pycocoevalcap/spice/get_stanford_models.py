"""Stanford's grammar is fetched when SPICE first scores."""


def get_stanford_models() -> None:
    """Do nothing."""
