"""What a report's reader must not miss, without the advice that is meant for the analyst."""

import re

from lrstats.effects.counts import TOTAL, class_counts
from lrstats.inference.goodness import Goodness
from lrstats.model import Model
from lrstats.output.words.naming import Naming

_EVENTS_PER_COEFFICIENT = 10
_CODE = re.compile(r"\w=|\w\(\)")


def without_code(naming: Naming, notice: str) -> str:
    """Coefficients and terms are named in words, and sentences that name keywords are dropped."""
    design = naming.model.design
    names = sorted({*design.names, *design.factors}, key=len, reverse=True)
    if found := [name for name in names if name in notice and not name.isalnum()]:
        pattern = rf"(?<!\w)(?:{'|'.join(map(re.escape, found))})(?!\w)"
        notice = re.sub(pattern, lambda match: naming.coefficient(match[0]), notice)
    first, *rest = re.split(r"(?<=\.) (?=[A-Z])", notice)
    return " ".join([first, *(each for each in rest if not _CODE.search(each))])


def few_events(model: Model) -> str:
    """A penalty is itself the remedy, and shares have no events."""
    if not model.has("errors") or model.family.has_shares:
        return ""
    (counts,), coefficients = class_counts(model)[TOTAL], Goodness(model).df_model
    events = int(counts.sum() - counts.max())
    if events >= _EVENTS_PER_COEFFICIENT * coefficients:
        return ""
    noun = "events" if counts.argmax() == 0 and len(counts) == 2 else "outside the commonest class"
    return (
        f"There are {events:,} {noun} for {coefficients:,} coefficients, or "
        f"{events / coefficients:.1f} for each. With fewer than about {_EVENTS_PER_COEFFICIENT}, "
        "estimates can be too extreme and intervals unreliable."
    )
