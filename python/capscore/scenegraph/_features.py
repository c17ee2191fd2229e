"""What the parser's network is told about a word. Training uses the same function."""

UNKNOWN, START, END = "unknown", "start", "end"


def features(word: str) -> tuple[str, str, str, str]:
    """The word, and the signs by which the Java parser guesses the tag of a word it never saw."""
    word = word.lower()
    shape = (
        "d" * any(map(str.isdigit, word)) + "a" * any(map(str.isalpha, word)) + "-" * ("-" in word)
    )
    return f"w:{word}", f"2:{word[-2:]}", f"3:{word[-3:]}", f"s:{shape}{min(len(word), 5)}"
