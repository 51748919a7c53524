"""Numbers as a journal prints them."""

import math

MISSING = "-"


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
    """An odds ratio and its bounds, with enough decimals to tell them apart."""
    width = max(log_odds) - min(log_odds)
    decimals = min(1 - math.floor(math.log10(width)), 9) if 0 < width < 0.1 else 2
    values = [math.inf if each > 700 else math.exp(each) for each in log_odds]
    return [fixed(each, decimals) if 0.1 <= each < 1e6 else number(each, 2) for each in values]


def differences(*values: float) -> list[str]:
    """An estimate and its bounds, with enough decimals to tell them apart."""
    width = max(values) - min(values)
    if not 1e-9 < width < 0.1:
        return [fixed(each, 3) if abs(each) < 1e6 and width else number(each) for each in values]
    return [fixed(each, max(1 - math.floor(math.log10(width)), 3)) for each in values]


def confidence(alpha: float) -> str:
    return f"{100 * (1 - alpha):.10g}%"


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"
