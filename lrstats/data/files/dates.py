"""Dates written as text, and dates that statistical packages store as numbers."""

import re

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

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
_SAS_DAYS = (
    r"(H|HEB)?DATE|NLDATE\w*|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|YYMON|MONYY|YEAR|QTRR?"
    r"|(YY)?WEEK[UVW]|(WEEK|WORD)DAT[EX]|(WEEK|JUL)?DAY|MONTH|(DOW|MON)NAME|JULIAN|PDJUL[GI]|MINGUO"
    r"|NENGO|(B|E|IS)8601DA|EURDF(DD|DE|DN|DWN|MN|MY|WDX|WKX)"
)
_SAS_SECONDS = (
    r"DATETIME|(DATE|MDY)AMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|NLDATM\w*|EURDFDT"
    r"|(B|E|IS)8601(D[NTXZ]|LX)"
)
# By package: display formats, the stored units in a day, and 1970 in the package's days.
_STORED = {
    "dta": [("%-?t?d.*", 1, 3653), ("%-?tc.*", 86_400_000, 3653)],
    "sav": [("[AEJS]?DATE|DATETIME|QYR|MOYR|WKYR|YMDHMS", 86_400, 141_428)],
    "sas": [(_SAS_DAYS, 1, 3653), (_SAS_SECONDS, 86_400, 3653)],
}


def displayed(cells: pa.ChunkedArray, package: str, form: str | None) -> pa.ChunkedArray:
    """The cells as dates if their format shows dates. pyreadstat knows only some formats."""
    for pattern, per_day, epoch in _STORED[package]:
        if re.fullmatch(rf"({pattern})[\d.]*", form or "", re.I):
            days = pc.subtract(pc.divide(cells.cast(pa.float64()), per_day), epoch)
            times = pc.round(pc.multiply(days, 86_400_000)).cast("int64").cast("timestamp[ms]")
            dates = times.cast(pa.date32(), safe=False)
            return dates if dates.cast(times.type).equals(times) else times
    return cells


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
