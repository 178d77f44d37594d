"""Words that every context's messages need."""


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def visible(text: str) -> str:
    """Spell out line breaks, escapes and changes of writing direction. Stored keys are made with it too."""
    return text if text.isprintable() else repr(text)[1:-1]
