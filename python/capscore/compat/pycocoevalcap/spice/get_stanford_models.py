"""The original downloads Stanford's parser. Ours is part of capscore."""


def get_stanford_models() -> None:
    """Do nothing."""
