"""Draw rows to check by hand, from those that the review does not list."""

from collections.abc import Iterator

import numpy as np

from fpa_xl.books.book import Book
from fpa_xl.core.keys import is_empty, text_of
from fpa_xl.errors import Refusal
from fpa_xl.options import BY_MONEY, BY_ROW, Options
from fpa_xl.review import identity
from fpa_xl.review.sample.checklist import RESULTS, Checklist, Population, StoredSample, sample_of
from fpa_xl.review.sample.sampling import Plan
from fpa_xl.runs.audited import Audited, as_audited
from fpa_xl.runs.contents import BookContents
from fpa_xl.runs.outcome import Outcome
from fpa_xl.runs.output import apply
from fpa_xl.sheets.common.marker import REVIEW, SAMPLE
from fpa_xl.sheets.layout.sheet import Change
from fpa_xl.sheets.sample.sheet import drawn_from, read_sample, sample_sheet, size_and_coverage

MOST_DERIVED = 5_000  # rows. A materiality that asks for more was meant for ranking cases, and not for the sample


def run(book: Book, options: Options) -> Outcome:
    contents = BookContents(book)
    audited = as_audited(contents, options.sheet)
    ledger = audited.ledger
    options = options.over(contents.settings.choices)
    name = contents.report(SAMPLE, ledger.name)
    earlier = read_sample(*found) if (found := contents.ours(name)) else None
    review = contents.marker(contents.report(REVIEW, ledger.name))
    of_audit = review.facts.get("materiality", 0) if review else 0
    plan = _plan(options, earlier, of_audit, has_amounts=bool((np.abs(ledger.amount) > 0).any()))
    sample = sample_of(ledger, _population(contents, audited), plan, earlier)
    if not (drawn := int(sample.checklist.counted.sum())):
        raise Refusal(
            f'There is nothing to draw: "{ledger.name}" has no row outside the review to sample by {plan.by}.'
        )
    if not plan.size and drawn > MOST_DERIVED:
        raise Refusal(
            f"A materiality of {plan.materiality:,.2f} would need {drawn:,} rows checked. "
            "Give a higher materiality, or a sample size."
        )
    made, _ = sample_sheet(ledger, audited.parsed.table, audited.roles, sample, contents.table(name), contents.run)
    contents.require_not_renamed([made.name])
    apply(contents, Change([made], active=made.name))
    drew = f'Drew {drawn_from(sample.checklist)} into "{made.name}".'
    lines = [drew, *size_and_coverage(sample, audited.roles), *_remarks(options.by, sample.checklist)]
    return Outcome("\n".join(lines), {"rows": drawn, "by": plan.by})


def _plan(options: Options, earlier: StoredSample | None, audits_materiality: float, has_amounts: bool) -> Plan:
    """What the user has not chosen is taken from the earlier sample. Once that has results, its method stays too."""
    before = earlier.checklist.plan if earlier else None
    by = options.by or (before.by if before else BY_MONEY if has_amounts else BY_ROW)
    if before and earlier and earlier.is_begun:
        by = before.by
    if by == BY_MONEY and not has_amounts:
        raise Refusal(
            f"A sample by money needs amounts. Choose the amount column and audit again, or draw by {BY_ROW}."
        )
    if options.size < 1:
        raise Refusal("There is nothing to draw: the sample size is under 1.")
    materiality = options.materiality or audits_materiality or (before.materiality if before else 0)
    predates_sizing = earlier and earlier.is_begun and not earlier.checklist.undrawn  # it is of format 1 or 2
    if options.has("size"):
        size = options.size
    elif before and (before.materiality == materiality or (predates_sizing and "materiality" not in options.given)):
        size = before.size
    else:
        size = 0 if materiality and has_amounts else options.size
    seed = before.seed if before and not options.has("seed") else options.seed
    return Plan(by=by, size=size, seed=seed, materiality=materiality)


def _population(contents: BookContents, audited: Audited) -> Population:
    ledger = audited.ledger
    findings = audited.our_column("FINDING")
    if findings is None:
        raise Refusal(f"{audited.parsed.table.grid.title} no longer has its FINDING column. Audit it again first.")
    listed = np.zeros(0, int)
    flagged = np.flatnonzero(Population.of(ledger, findings, listed).unlisted)
    if len(flagged) and (review := contents.review(ledger.name)):
        found, _ = identity.find(review.listed, ledger.take(flagged))
        listed = flagged[found[found >= 0]]
    return Population.of(ledger, findings, listed)


def _remarks(asked_by: str | None, checklist: Checklist) -> Iterator[str]:
    if asked_by and asked_by != checklist.plan.by:
        yield f"This sample was begun by {checklist.plan.by}, and keeps that method. Delete its sheet to start another."
    if unknown := [text_of(cell) for cell in checklist.result if not is_empty(cell) and cell not in RESULTS]:
        yield f'The RESULT "{unknown[0]}" is not Right, Wrong or No voucher, so its row counts as unchecked.'
