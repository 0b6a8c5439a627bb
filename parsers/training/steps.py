"""Gives each row its global step."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from benchtui.parsers.series import Floats, Ints, Mask, Numbers
from benchtui.parsers.training.context import Context, last_before, positive
from benchtui.parsers.training.families import Family, Rows
from benchtui.parsers.training.layout import Counter, Metric, Role

_UNLABELLED: tuple[Counter, ...] = ("pair", "bar")
_WITHIN_EPOCH: tuple[Counter, ...] = ("batch", "pair", "bar")
START_UP_LINES = 3
"""A job that starts again prints more lines than this before its first step."""
_MOST_LOCAL_RANKS = 8
_RECORD_LINES = 12
"""A record that spans lines ends this near to the line with its step."""
_BURST_SHARE = 0.1
"""Records came in bursts if more than this share of them have no bar to themselves."""


@dataclass(frozen=True)
class Placement:
    """The steps of some rows. Where `steps` is None, the log does not tell them."""

    rows: Rows
    steps: Floats | None = None
    epochs: Floats | None = None
    inner: Floats | None = None  # the count within an epoch whose length is not known
    keep: Mask | None = None  # False for a row that is no point, such as an evaluation's
    total: int | None = None
    per_epoch: bool = False
    epoch_length: int | None = None
    source: str = ""  # in words, for --explain
    guide: "Placement | None" = None  # the bar or the headings that go with these rows

    def kept(self, column: Numbers) -> Numbers:
        return column if self.keep is None else column[self.keep]


def place_main(family: Family, others: Sequence[Family], context: Context) -> Placement:
    loss = family.winners.get("loss")
    if family.counter:
        return place_counted(family, context, _rows_with_totals_of(family, loss))
    prints = Rows(table for table in family.tables if loss is None or loss in table).offsets
    epochs = _epochs_of(family, context)
    leading = family.get(Role.RANK)
    if leading is not None and len(leading) > 2 and (np.diff(leading) > 0).all() and leading[-1] >= _MOST_LOCAL_RANKS:
        return Placement(family, leading, epochs, source="the number that opens its line")
    headings = context.step_headings
    headed = len(headings) and _one_each(np.searchsorted(headings.offsets, prints))
    if headed and (under := _place_under(headings, family, epochs, context)):
        return under
    bar = training_bar(context, prints)
    if bar is None or bar.steps is None:
        opening = next((other for other in others if _opens_each(other, family, prints)), None)
        return (opening and _place_under(opening, family, epochs, context)) or Placement(family, epochs=epochs)
    offsets, counts = bar.kept(bar.rows.offsets), bar.kept(bar.steps)
    after = np.searchsorted(offsets, family.offsets, side="right")
    of_prints = after if len(prints) == len(family) else np.searchsorted(offsets, prints, side="right")
    if bar.per_epoch or not _one_each(of_prints):
        return Placement(family, epochs=epochs, total=bar.total, guide=bar)
    after = after.clip(max=len(offsets) - 1)
    # A record that no redraw follows at once, as at a kill, is at the count drawn before it.
    late = bar.kept(bar.rows.lines)[after] > family.lines + 1
    steps = counts[np.where(late, (after - 1).clip(min=0), after)]
    if len(steps) > 2 and steps.min() == steps.max():  # a bar that never moves counts something else
        return Placement(family, epochs=epochs)
    return Placement(family, steps, epochs, total=bar.total, source="the bar redrawn after it", guide=bar)


def _place_under(headings: Rows, family: Family, epochs: Floats | None, context: Context) -> Placement | None:
    guide = place_counted(headings, context)
    if guide.steps is None:
        return None
    steps = last_before(headings.offsets, guide.steps, family.offsets)
    return Placement(family, steps, epochs, None, ~np.isnan(steps), guide.total, source="the line above", guide=guide)


def _opens_each(other: Family, family: Family, prints: Ints) -> bool:
    """Say whether a line with a step and other figures, such as a timing, stands above every print and no more."""
    if other.counter not in ("global", "step", "iter") or other.layout.validation or other.layout.doubtful:
        return False
    if not 0 <= len(other) - len(prints) <= 1 or len(prints) < 2:
        return False
    lines = family.lines[np.searchsorted(family.offsets, prints)]
    below = lines - other.lines[: len(prints)]
    in_turn = (lines[: len(other) - 1] < other.lines[1:]).all()
    return bool(in_turn and ((below > 0) & (below <= _RECORD_LINES)).all())


def _rows_with_totals_of(family: Family, loss: Metric | None) -> Mask | None:
    """Leave out lines that look alike but count something else, such as a download's."""
    if loss is None or not family.has(Role.TOTAL) or all(loss in table for table in family.tables):
        return None
    totals = np.nan_to_num(family[Role.TOTAL])
    return np.isin(totals, totals[family.rows_of(table for table in family.tables if loss in table)])


def place_secondary(family: Family, main: Placement, main_counter: Counter, context: Context) -> Placement:
    """Place lines that add series to the main ones: by their own counter if it is the run's, or else by position."""
    own = family.counter and family.counter not in _WITHIN_EPOCH and not main.per_epoch
    if own and family.layout.validation and family.has(Role.TOTAL):
        own = main.total == positive(family[Role.TOTAL][-1])
    if own and family.layout.validation and family.counter != main_counter and main.steps is not None:
        own = _agrees(family[Role.STEP], _steps_before(main, family.offsets))
    if own or (family.counter == main_counter != "" and not family.layout.validation):
        return place_counted(family, context)
    epochs = _epochs_of(family, context)
    started = family.offsets > (main.guide or main).rows.offsets[0]
    keep = None if family.layout.validation or family.has(Role.EPOCH) else started
    if main.steps is None:
        return Placement(family, epochs=epochs, keep=keep)
    steps = np.nan_to_num(_steps_before(main, family.offsets))
    headings = context.evaluation_headings(main_counter)
    if family.layout.validation and len(headings) and not main.per_epoch:
        steps = _named_just_above(headings, family, steps)
    return Placement(family, steps, epochs, keep=keep, source="the last step before it")


def _named_just_above(headings: Rows, family: Family, otherwise: Floats) -> Floats:
    """An evaluation may be announced before its step's own line is printed."""
    named = last_before(headings.offsets, headings[Role.STEP], family.offsets)
    below = family.lines - last_before(headings.offsets, headings.lines.astype(float), family.offsets)
    return np.where((below <= _RECORD_LINES) & (named > otherwise), named, otherwise)


def _steps_before(main: Placement, offsets: Ints) -> Floats:
    known = main.guide or main
    assert known.steps is not None
    return last_before(known.kept(known.rows.offsets), known.kept(known.steps), offsets)


def _agrees(counts: Floats, steps: Floats) -> bool:
    """Tell a validation line that names the training step from one that counts its own batches."""
    return not (counts < steps).mean() > 0.5


def _one_each(guides: Ints) -> bool:
    return int((guides[1:] == guides[:-1]).sum()) <= _BURST_SHARE * len(guides)


def training_bar(context: Context, prints: Ints | None = None) -> Placement | None:
    """Return the bar that the records are printed beside; with no records, one that plainly counts training."""
    bars = context.bars
    if not len(bars):
        return None
    totals = bars[Role.TOTAL]
    if prints is not None and (totals == totals[0]).all():
        return place_counted(bars, context)
    totals = np.nan_to_num(totals)
    if prints is None:
        named = bars.rows_of(table for table in bars.tables if _names_training(table.layout.tag, Role.EPOCH in table))
        planned = context.planned(Role.PLANNED_STEPS)
        unnamed = bars.rows_of(table for table in bars.tables if not table.layout.tag)
        beside = named if len(named) else unnamed[totals[unnamed] == planned] if planned else unnamed[-1:]
    else:
        beside = np.searchsorted(bars.offsets, prints, side="right") - 1
        beside = beside[beside >= 0] if beside[-1] >= 0 else np.zeros(1, np.int64)
    if not len(beside):
        return None
    chosen = np.isin(totals, totals[beside])
    return place_counted(bars, context, None if chosen.all() else chosen)


def _names_training(tag: str, has_epoch: bool) -> bool:
    return has_epoch or any(word in tag for word in ("train", "step", "iter"))


def place_counted(rows: Rows, context: Context, keep: Mask | None = None) -> Placement:
    """Place rows that carry a counter, which may start again in each epoch."""
    counter = rows.tables[0].layout.counter
    counts, totals = rows[Role.STEP], rows.get(Role.TOTAL)
    epochs = _epochs_of(rows, context)
    keep = _training_rows(rows, counts, totals, keep)
    shown = Placement(rows, counts, epochs, keep=keep, source="its own counter")
    last_total = None if totals is None else _last_total(shown.kept(totals))
    if counter == "global" or not len(shown.kept(counts)):
        return replace(shown, total=last_total)
    passes = _epochs_completed(shown, totals, counter, context)
    if passes is None:
        return replace(shown, total=last_total)
    if totals is None or last_total is None:
        return replace(shown, steps=None, inner=counts, per_epoch=True, source="")
    if counter == "bar":
        # A bar may go back to 0 before its epoch's number changes.
        reset = np.concatenate(([False], (counts[1:] == 0) & (passes[1:] == passes[:-1]) & (counts[:-1] > 0)))
        keep = ~_stretches_from(reset, counts == 0, passes) & (True if keep is None else keep)
    return replace(
        shown,
        steps=passes * (np.nan_to_num(totals, nan=last_total) if len(rows.tables) > 1 else totals) + counts,
        keep=keep,
        total=context.epochs and context.epochs * last_total,
        per_epoch=True,
        epoch_length=last_total,
        source="epochs completed x epoch length + its counter",
    )


def _stretches_from(starts: Mask, within: Mask, passes: Floats) -> Mask:
    """Extend each start over the following rows that are `within` and in the same epoch."""
    index = np.arange(len(starts))
    breaks = ~within | np.concatenate(([True], passes[1:] != passes[:-1]))
    return np.maximum.accumulate(np.where(starts, index, -1)) > np.maximum.accumulate(np.where(breaks, index, -1))


def _last_total(totals: Floats) -> int | None:
    known = totals[-1:] if len(totals) and not np.isnan(totals[-1]) else totals[~np.isnan(totals)]
    return positive(known[-1]) if len(known) else None


def _epochs_of(rows: Rows, context: Context) -> Floats | None:
    if rows.has(Role.EPOCH):
        return rows[Role.EPOCH]
    return context.epochs_at(rows.offsets) if len(context.epoch_mentions) else None


def _training_rows(rows: Rows, counts: Floats, totals: Floats | None, keep: Mask | None) -> Mask | None:
    """Leave out absurd counts, and evaluation that only its smaller denominator gives away."""
    if not counts.max() < 2**53:
        keep = (counts < 2**53) & (True if keep is None else keep)
    if totals is None or (totals == totals[0]).all():
        return keep
    candidates = np.nan_to_num(totals) if keep is None else np.where(keep, np.nan_to_num(totals), 0)
    longest = np.flatnonzero(candidates == candidates.max())
    if not candidates.any():
        return keep
    evaluation = np.zeros(len(totals), bool)
    # A shorter count at the end is another run appended, if start-up lines come before it.
    gap = rows.lines[min(longest[-1] + 1, len(totals) - 1)] - rows.lines[longest[-1]]
    interleaved = len(longest) <= longest[-1] - longest[0]
    appended = gap > START_UP_LINES and not interleaved and rows.tables[0].layout.counter not in _UNLABELLED
    end = longest[-1] if appended else len(totals)
    # Epochs may differ a little in length.
    evaluation[longest[0] : end] = totals[longest[0] : end] < 0.9 * candidates.max()
    return ~evaluation & (True if keep is None else keep)


def _epochs_completed(shown: Placement, totals: Floats | None, counter: Counter, context: Context) -> Floats | None:
    """Return the epochs before each row, or None where the counter runs on through the epochs."""
    assert shown.steps is not None
    counts = shown.kept(shown.steps)
    epochs = None if shown.epochs is None else shown.kept(shown.epochs)
    if epochs is not None and (epochs[-100:] % 1 > 0).any():
        return None
    if epochs is None or np.isnan(epochs[0]):
        wraps = _wraps(shown, totals, counter) if counter in _WITHIN_EPOCH or epochs is not None else None
        if wraps is not None or epochs is None or np.isnan(epochs[-1]):
            return wraps
    assert shown.epochs is not None
    changes = np.flatnonzero(epochs[1:] > epochs[:-1])
    if len(changes):
        reached = np.maximum.reduceat(counts, np.concatenate(([0], changes + 1)))[:-1]
        went_back = counts[changes + 1] <= reached
        restarts = went_back.any() if counter in _WITHIN_EPOCH else went_back.mean() >= 0.5
    else:
        named = shown.rows.has(Role.EPOCH) or context.has_epoch_headings
        restarts = (
            named and totals is not None and _looks_per_epoch(counts[-1], totals[-1], epochs[-1], counter, context)
        )
    if not restarts:
        return None
    passes = shown.epochs - context.first_epoch
    return np.fmax(passes, 0, out=passes)


def _wraps(shown: Placement, totals: Floats | None, counter: Counter) -> Floats | None:
    """Count the times that a counter came near its end and began again, where no epoch is named above it."""
    assert shown.steps is not None
    if totals is None:
        return None
    counts, ends = shown.kept(shown.steps), shown.kept(totals)
    stride = 1 if counter == "bar" else max(1, np.median(np.diff(counts[:50])) if len(counts) > 1 else 1)
    wrapped = (counts[1:] < counts[:-1]) & (counts[:-1] >= np.minimum(0.9 * ends[:-1], ends[:-1] - stride))
    wrapped &= counts[1:] <= stride
    if counter == "bar" and (counts == ends).all():  # only the last frame of each bar was kept
        wrapped = np.diff(shown.kept(shown.rows.lines)) > 0
    if not wrapped.any():
        return None
    marks = np.zeros(len(totals))
    marks[shown.kept(np.arange(len(totals)))[1:][wrapped]] = 1
    return marks.cumsum()


def _looks_per_epoch(count: float, total: float, epoch: float, counter: Counter, context: Context) -> bool:
    """Judge a counter that has been seen in one epoch only."""
    if epoch % 1 or not total > 0 or total == context.planned(Role.PLANNED_STEPS):
        return False
    if counter in _WITHIN_EPOCH:
        return True
    done = epoch - context.first_epoch
    if context.epochs:
        return not (done > 0 and done <= count / total * context.epochs <= done + 1 and total % context.epochs == 0)
    return done > 0 and total % 1000 != 0
