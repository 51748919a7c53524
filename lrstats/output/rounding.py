"""Numbers as a journal prints them."""

import math

MISSING = "-"
_LEAST_PLAIN = 1e-4  # a smaller ratio has an exponent


def number(value: float, decimals: int = 3) -> str:
    """With more decimals, or an exponent, where too few digits would show."""
    if math.isnan(value):
        return MISSING
    if math.isinf(value) or value == 0:
        return f"{value + 0:g}"
    if not 1e-4 <= abs(value) < 1e6:
        return f"{value:.2e}"
    return f"{value:.{max(decimals, decimals - 1 - math.floor(math.log10(abs(value))))}f}"


def fixed(value: float, decimals: int = 2) -> str:
    return MISSING if math.isnan(value) else f"{value:z.{decimals}f}"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else ">0.999" if p > 0.999 else fixed(p, 3)


def p_statement(p: float) -> str:
    text = p_value(p)
    return f"p {text[0]} {text[1:]}" if text[0] in "<>" else f"p = {text}"


def ratios(*log_odds: float) -> list[str]:
    """An odds ratio and its bounds, all with the decimals that tell them apart and from zero."""
    values = [math.inf if each > 700 else math.exp(each) for each in log_odds]
    plain = [each for each in values if _LEAST_PLAIN <= each < 1e6]
    width = max(plain, default=0) - min(plain, default=0)
    decimals = max([2, *(_decimals(each, digits=1) for each in plain)])
    if plain and plain[0] == values[0]:
        decimals = max(decimals, _decimals(values[0], digits=2))
    if width:
        decimals = max(decimals, min(_decimals(width, digits=2), 9))
    return [fixed(each, decimals) if each in plain else number(each, 2) for each in values]


def differences(*values: float) -> list[str]:
    """An estimate and its bounds, with enough decimals to tell them apart."""
    width = max(values) - min(values)
    if not 1e-9 < width < 0.1:
        return [fixed(each, 3) if abs(each) < 1e6 and width else number(each) for each in values]
    return [fixed(each, max(_decimals(width, digits=2), 3)) for each in values]


def with_error(estimate: float, error: float) -> list[str]:
    """Both with the decimals that give the error two digits, or three decimals."""
    if not 1e-7 < error < 1e6:
        return [number(estimate), number(error)]
    return [fixed(each, max(_decimals(error, digits=2), 3)) for each in (estimate, error)]


def _decimals(value: float, digits: int) -> int:
    """That show so many significant digits, once it is rounded."""
    return digits - 1 - int(f"{value:.{digits - 1}e}".partition("e")[2])


def confidence(alpha: float) -> str:
    return f"{100 * (1 - alpha):.10g}%"


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"
