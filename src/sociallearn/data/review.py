"""What was understood of the data, and the doubts about it."""

import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sociallearn.data.choices import REPEATED, WHO, Choices
from sociallearn.data.doubts import accepted, explained, find_doubts
from sociallearn.data.doubts.doubt import Analysis, Doubt
from sociallearn.data.wording import counted, listed, safe, span

_LAYOUTS = {
    "none": "nothing (asocial data)",
    "group": "the others in the group, on the previous trial",
    "counts": "ready-made counts",
    "neighbours": "a column for each neighbour",
    "log": "earlier events in a log",
    "observed": "demonstrations on rows of their own",
}


@dataclass(frozen=True)
class Review:
    """Print it. `facts` is what was understood, and `doubts` what deserves a second look."""

    facts: dict[str, str]
    columns: dict[str, str]
    doubts: tuple[Doubt, ...]
    accepted: tuple[str, ...] = ()

    @property
    def notes(self) -> tuple[str, ...]:
        """The doubts that are not accepted, as text."""
        return tuple(str(doubt) for doubt in self.doubts if doubt.name not in self.accepted)

    @property
    def serious(self) -> tuple[Doubt, ...]:
        """The doubts that would stop a fit."""
        return tuple(d for d in self.doubts if d.serious and d.name not in self.accepted)

    def __repr__(self) -> str:
        columns = {f"  {safe(name)}": text for name, text in self.columns.items()}
        parts = [_aligned(self.facts), ["Columns", *_aligned(columns)]]
        settled = [doubt for doubt in self.doubts if doubt.name in self.accepted]
        if settled:
            parts.append(["Accepted", *(f"  - {d.name}: {d.evidence}" for d in settled)])
        if lesser := [doubt for doubt in self.doubts if doubt not in (*settled, *self.serious)]:
            parts.append(["Worth a look", *(f"  - {doubt.name}: {doubt}" for doubt in lesser)])
        if self.serious:
            text = explained(self.serious, self.accepted)
            parts.append(["A fit would stop at this", textwrap.indent(text, "  ")])
        if not self.notes:
            parts.append([f"Nothing {'else ' * bool(settled)}stands out."])
        return "\n\n".join("\n".join(part) for part in parts)


def review(choices: Choices, model: Mapping[str, Any]) -> Review:
    """`model` holds the tables of the study file."""
    columns = {name: _column(cells) for name, cells in choices.table.items()}
    doubts = find_doubts(Analysis.of(choices, model, all_columns=True))
    facts = dict([*_facts(choices), *_social_facts(choices)])
    return Review(facts, columns, tuple(doubts), tuple(accepted(choices)))


def _facts(choices: Choices) -> Iterator[tuple[str, str]]:
    read, made = choices.description, choices.made
    yield "Rows", f"{read['rows_read']:,} read, {int(choices.scored.sum()):,} to fit"
    if read["rows_dropped"]:
        yield "Dropped", f"{read['rows_dropped']:,} rows, by keep_rows"
    lengths = np.bincount(choices.individual)
    yield "Individuals", f"{len(lengths):,}, with {span(lengths)} trials each"
    if left_out := read["left_out"]:
        yield "Left out", f"{len(left_out):,} who only demonstrate: {listed(left_out)}"
    if unfitted := int((made & ~choices.fitted).sum()):
        yield "Not fitted", f"{unfitted:,} more choices, by fit_only"
    if choices.starts.sum() > len(lengths):
        yield "Blocks", f"{span(np.bincount(choices.individual, choices.starts))} each"
    chosen = np.bincount(choices.choice[made], minlength=len(choices.options))
    shares = zip(choices.options, chosen / made.sum(), strict=True)
    shown = listed([f"{label} ({share:.1%})" for label, share in shares])
    yield "Options", f"{len(choices.options)}: {shown}"
    yield "Missed trials", f"{int((~made).sum()):,}"
    yield "Payoffs", _numbers(choices.payoff[choices.paid])
    if unpaid := int((made & ~choices.paid).sum()):
        yield "No payoff", f"{unpaid:,} choices, from which none is learnt"
    if choices.payoffs is not None:
        yield "Payoffs shown", f"{span(np.isfinite(choices.payoffs[made]).sum(axis=1))} a trial"
    if choices.offered is not None:
        yield "On offer", f"{span(choices.offered[made].sum(axis=1))} options a trial"
    if read["dates"]:
        yield "Times", " to ".join(read["dates"])


def _social_facts(choices: Choices) -> Iterator[tuple[str, str]]:
    live = "those who chose earlier in the same trial"
    yield "Seen", _LAYOUTS[choices.description["layout"]] if choices.tick is None else live
    if choices.counts is None:
        return
    seen = choices.counts.sum(axis=1)[choices.scored]
    yield "Choices seen", f"{_numbers(seen)}; some before {(seen > 0).mean():.1%} of choices"
    if choices.community is not None:
        yield "Separate groups", f"{len(pd.unique(choices.community)):,}"
    for name, values in choices.cues.items():
        yield f"Cue {safe(name)}", _numbers(values[choices.counts > 0])
    for name, values in choices.demonstrations.attributes.items() if choices.demonstrations else ():
        if name not in (WHO, REPEATED):
            yield f"Attribute {safe(name)}", _numbers(values[~np.isnan(values)])


def _column(cells: pd.Series) -> str:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        levels = cells.cat.categories
        text = f"{counted(len(levels), 'label')}: {listed(levels, 4)}"
    else:
        text = _numbers(cells.dropna().to_numpy())
    return text + (f"; {missing:,} missing" if (missing := int(cells.isna().sum())) else "")


def _numbers(values: np.ndarray) -> str:
    return f"{span(values)}, mean {values.mean():.6g}" if len(values) else "no values"


def _aligned(rows: dict[str, str]) -> list[str]:
    width = max(map(len, rows))
    return [f"{name:{width}}  {text}" for name, text in rows.items()]
