"""The colours of scores, in pages and in genome browsers."""

from functools import cache

# Blue and orange stay apart in the common kinds of colour blindness.
NEUTRAL, MIDDLE, DELETERIOUS, GREY = "#2166ac", "#ece7df", "#c8500a", "#7b8491"
# For changes of a protein that have no score.
TRUNCATING, UNSCORED = "#3d0a4f", "#b04fa5"
PALE_NEUTRAL, PALE_DELETERIOUS = "#7fb0de", "#e8a257"


@cache
def _between(low: str, middle: str, high: str, hundredths: int) -> str:
    first, second = (low, middle) if hundredths < 50 else (middle, high)
    part = hundredths / 50 - (hundredths >= 50)
    channels = zip(bytes.fromhex(first[1:]), bytes.fromhex(second[1:]), strict=True)
    return "#" + bytes(round(a + (b - a) * part) for a, b in channels).hex()


def shade(score: float) -> str:
    """The colour of a cell that lies among others."""
    return _between(NEUTRAL, MIDDLE, DELETERIOUS, round(100 * score))


def on_white(score: float) -> str:
    """The colour of a mark that stands alone, where MIDDLE would not be seen."""
    middle = PALE_NEUTRAL if score < 0.5 else PALE_DELETERIOUS
    return _between(NEUTRAL, middle, DELETERIOUS, int(100 * score))
