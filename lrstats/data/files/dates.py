"""Dates written as text."""

import pandas as pd

_DAY_MONTH = r"\d\d?[-/. ]+\d\d?[-/.] ?|\d\d?[-/. ]*MONTH[-/., ]*|MONTH[. ]+\d\d?,? "
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
PATTERN = (
    rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|({_DAY_MONTH.replace('MONTH', _MONTH)})(\d\d|\d{{4}}))"
    r"([t ,]+\d\d?:\d\d.*)?"
)
FORMATS = ["ISO8601"] + [
    day + time
    for day in ("%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
    for time in ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
]


def moments(texts: list[str | None], form: str) -> pd.Series:
    """NaT where a text is not in this format."""
    series = pd.Series(texts, dtype=object)
    if form != "ISO8601":
        gaps = r"[-/., ]+|(?<=\d)(?=[A-Za-z])|(?<=[A-Za-z])(?=\d)"
        series = series.str.replace(gaps, " ", regex=True)
    return pd.to_datetime(series, format=form, errors="coerce", utc=True)


def fitting(texts: list[str | None], forms: list[str]) -> list[str]:
    """The formats that read every text. Most are ruled out cheaply by the first."""
    for part in (texts[:1], texts):
        forms = [form for form in forms if moments(part, form).notna().all()]
    return forms
