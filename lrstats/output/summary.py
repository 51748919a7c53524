"""`summary()`, of a fit or of pooled fits."""

from lrstats.effects.comparisons import Models, effects
from lrstats.inference.pooling import pooled_table
from lrstats.model import Model
from lrstats.output import document as doc
from lrstats.output import rounding
from lrstats.output.printed import Printed
from lrstats.output.tables.estimates import coefficient_frame, coefficient_table, goodness_facts
from lrstats.output.tables.extras import extra_facts, extra_tables
from lrstats.output.words import description, imputed
from lrstats.output.words.naming import Naming

_MOST_ROWS = 20  # of one term or variable


class Summary(Printed):
    """A fit on one page, for a terminal or a notebook."""


def summary(models: Models, alpha: float) -> Summary:
    blocks = _of_pool(models, alpha) if len(models) > 1 else _of_fit(models[0], alpha)
    notices = map(doc.Callout, imputed.notices(models))
    return Summary(doc.Document("", [*notices, *blocks, *description.hints(models[0])]))


def _of_fit(model: Model, alpha: float) -> list[doc.Element]:
    blocks: list[doc.Element] = [
        doc.Facts(description.facts(model)),
        coefficient_table(model, coefficient_frame([model], alpha), _MOST_ROWS),
    ]
    facts = goodness_facts(model)
    if model.has("estimates"):
        blocks += _by_variable([model], alpha)
    if model.has("errors"):
        also_z = ", as is z" if model.estimator.intervals == "profile" else ""
        facts += [
            ("Standard errors", description.errors(model) + also_z),
            ("Intervals and p", description.intervals(model)),
        ]
    return [*blocks, *extra_tables([model]), doc.Facts(facts)]


def _of_pool(models: Models, alpha: float) -> list[doc.Element]:
    first = models[0]
    facts = [
        *extra_facts(models),
        *imputed.facts(models, Naming(first)),
        ("Standard errors", f"within each imputation {description.errors(first)}"),
        ("Intervals and p", f"Wald, from {imputed.distribution(first)}"),
    ]
    return [
        doc.Facts(description.facts(first)),
        coefficient_table(first, pooled_table(models, alpha), _MOST_ROWS),
        *_by_variable(models, alpha),
        *extra_tables(models),
        doc.Facts(facts),
    ]


def _by_variable(models: Models, alpha: float) -> list[doc.Element]:
    naming, found, rows = Naming(models[0]), effects(models, alpha, most=_MOST_ROWS), []
    scale = naming.scale
    for line in naming.lines(found):
        ratio = line.ratio
        cells = [scale.cell(ratio), rounding.p_value(ratio.p_value)] if ratio else ["", ""]
        if line.p_value is not None:
            cells[1] = rounding.p_value(line.p_value)
        rows.append(doc.Row([line.text, *scale.with_p(*cells)], line.kind))
    header = ["Variable", *scale.with_p(scale.heading(alpha), "p")]
    notes = description.effect_notes(naming, found)
    return [doc.Grid(scale.plural.capitalize(), header, rows, footnotes=notes)] if rows else []
