"""The whole analysis as one document. A section that has no meaning for a model is left out."""

import os
import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any, get_args

from lrstats.diagnostics.entries import NewRows
from lrstats.effects.comparisons import Models
from lrstats.errors import check_choice
from lrstats.inference.arguments import as_list
from lrstats.literals import ReportScale
from lrstats.model import Model
from lrstats.output import document as doc
from lrstats.output import writers
from lrstats.output.report import cautions, checks, results
from lrstats.output.report.methods import methods
from lrstats.output.report.section import ALPHA, MOST_ROWS, Section
from lrstats.output.tables.paper import RISK_SCALES, Shown, TableOptions
from lrstats.output.words import description, imputed
from lrstats.output.words.naming import UserLabels, check_wording
from lrstats.version import __version__


@dataclass(frozen=True)
class Contents:
    """The keywords of `Fit.report`."""

    labels: UserLabels = None
    per: Mapping[str, float] | None = None
    title: str | None = None
    crude: bool = False
    describe_by: str | None = None
    subgroups: Mapping[str, Any] | None = None
    scale: str | None = None
    trend: str | Sequence[str] = ()
    pairwise: str | Sequence[str] = ()


def report(
    models: Models, path: str | os.PathLike[str], contents: Contents, new: NewRows | None = None
) -> None:
    """First what a paper would have, and then the details and checks behind it."""
    model = models[0]
    writers.check_ending(path, writers.REPORT_ENDINGS)
    check_wording([model], contents.labels, contents.per)
    check_choice("scale", contents.scale, get_args(ReportScale))
    options = TableOptions(contents.crude, contents.labels, contents.per, ALPHA, most=MOST_ROWS)
    shown = Shown(models, "Adjusted" if contents.crude else "", options)
    naming = shown.naming
    paper, details = _paper(shown, contents), checks.checks(models, naming, new)
    paragraph = methods(models, naming, [s.method for s in (*paper, *details) if s.method])
    sections = [
        *paper,
        Section("Methods", [doc.Paragraph(paragraph), _provenance(model)]),
        *details,
    ]

    warned = (cautions.without_code(naming, notice) for notice in imputed.notices(models))
    blocks: list[doc.Element] = [
        *map(doc.Callout, [*(s.notice for s in sections if s.notice), *warned])
    ]
    if caution := cautions.few_events(model):
        blocks.append(doc.Callout(caution, "Caution"))
    pooling = imputed.facts(models, naming) if len(models) > 1 else []
    blocks.append(doc.Facts([*description.facts(model, naming), *pooling]))
    for section in sections:
        blocks += [doc.Heading(section.heading), *section.blocks] if section.blocks else []
    title = contents.title or description.model_name(model, naming(model.outcome.name))
    writers.save(doc.Document(str(title), _numbered(blocks)), path, writers.REPORT_ENDINGS)


def _paper(shown: Shown, contents: Contents) -> list[Section]:
    models, naming = shown.models, shown.naming
    sections = [results.participants(models, naming, contents.describe_by)]
    if models[0].has("estimates") and shown.effects:
        scale = contents.scale if contents.scale in RISK_SCALES else None
        sections += [results.by_variable(shown), results.in_words(shown)]
        sections += [results.risks(shown, scale), results.interactions(models, naming)]
    return [
        *sections,
        results.trends(models, naming, as_list(contents.trend or ())),
        results.pairs(models, naming, as_list(contents.pairwise or ())),
        results.subgroups(shown, contents.subgroups),
    ]


def _provenance(model: Model) -> doc.Facts:
    libraries = (f"{name} {version(name)}" for name in ("numpy", "scipy", "pandas", "matplotlib"))
    software = [f"lrstats {__version__}", f"Python {platform.python_version()}", *libraries]
    facts = [("Report made with", ", ".join(software))]
    if not model.has("rows"):
        facts.append(("Source", "a saved model; checks that need its rows are left out"))
    return doc.Facts(facts)


def _numbered(blocks: list[doc.Element]) -> list[doc.Element]:
    counts, result = {"Table": 0, "Figure": 0}, []
    for block in blocks:
        if isinstance(block, doc.Grid | doc.Figure):
            kind = "Table" if isinstance(block, doc.Grid) else "Figure"
            counts[kind] += 1
            block = replace(block, caption=f"{kind} {counts[kind]}. {block.caption}")
        result.append(block)
    return result
