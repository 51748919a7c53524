"""R's strata(set), which names the matched sets from within a formula."""

from lrstats.formula.tokens import pointing, tokenize

_FORM = (
    "Add the matched sets once, as + strata(set), with the name of one column. For sets made of "
    "several columns, add a column that joins them."
)


def without_strata(formula: str) -> tuple[str, str | None]:
    """The rest of the formula, and the column of the sets if it names one."""
    tokens = tokenize(formula)
    texts = [token.text.removeprefix("survival::") for token in tokens] + [""] * 4
    calls = [at for at in range(len(tokens)) if texts[at : at + 2] == ["strata", "("]]
    if not calls:
        return formula, None
    at = calls[-1]
    is_a_term = texts[at - 1] in ("~", "+") and texts[at + 4] in ("", "+", "-")
    is_plain = texts[at + 3] == ")" and tokens[at + 2].kind in ("name", "quoted")
    if len(calls) > 1 or tokens[at].depth or not (is_a_term and is_plain):
        raise pointing(formula, tokens[at : at + 4], _FORM)
    # The sets stand in for the intercept, so a 1 changes nothing.
    rest = formula[: tokens[at].start] + "1" + formula[tokens[at + 3].end :]
    return rest, texts[at + 2].strip("`")
