"""Other people's text, made safe to show."""

import unicodedata


def printable(text: str, keep: str = "") -> str:
    """With control characters spelled out, so that a terminal or an XML reader takes them as text."""
    if text.isprintable():
        return text
    return "".join(
        char.encode("unicode_escape").decode() if unicodedata.category(char)[0] == "C" and char not in keep else char
        for char in text
    )
