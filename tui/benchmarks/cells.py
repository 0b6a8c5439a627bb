"""How speeds, gaps and their details are drawn in every view."""

from collections.abc import Iterable, Sequence

from rich.cells import cell_len
from rich.text import Text

from benchtui.bench.catalog import FAILED, Catalog, Row
from benchtui.bench.fields import CHOICES, describe, phrase, shown
from benchtui.bench.pool import Pool
from benchtui.tui.look import Look
from benchtui.tui.status import BADGES, WARNING
from benchtui.tui.text import plain

NO_MATCH = Text.assemble(("Nothing matches the filter. ", "muted"), ("esc", "key"), (" drops it.", "muted"))
_EIGHTHS = " ▏▎▍▌▋▊▉"
_GLYPHS = {str(status): badge for status, badge in BADGES.items()}


def speed(value: float) -> str:
    return f"{value:,.2f}" if value < 1e9 else f"{value:.3g}"


def pool_text(pool: Pool, width: int, role: str = "") -> Text:
    """Return the mean, with its deviation and repeats where they fit."""
    text = Text.assemble((f"{WARNING} " * bool(pool.warning), "warn"), (speed(pool.mean), role))
    repeats = f" ×{pool.repeats}" if pool.repeats > 1 else ""
    spread = "" if pool.std is None else f" ± {speed(pool.std)}"
    fitting = next((extra for extra in (spread + repeats, repeats) if text.cell_len + len(extra) <= width), "")
    return text.append(fitting, "muted")


def gap_text(row: Row) -> Text:
    glyph, role, _ = _GLYPHS[row.state]
    return plain(f"{glyph} {row.fields['status']}", role)


def bar(share: float, width: int) -> str:
    eighths = round(max(0.0, min(1.0, share)) * width * 8)
    return ("█" * (eighths // 8) + _EIGHTHS[eighths % 8]).rstrip()


def widest(texts: Iterable[str], least: int = 0) -> int:
    return max(least, max(map(cell_len, texts), default=0))


def where(row: Row) -> Text:
    return plain(f"line {row.place.line:,}" if row.place else "", "muted")


def facts(row: Row, catalog: Catalog) -> list[Text]:
    """Return paragraphs on a result, or on why there is none."""
    if row.result is None:
        run = catalog.runs.get(row.run_key)
        advice = run.failure.advice if run and run.failure and row.state == FAILED else ""
        lines = [Text.assemble(gap_text(row), "  ", plain(row.reason)), plain(advice, "muted")]
        return [*filter(None, lines), plain(str(row.fields["run"]), "muted")]
    fields = row.fields
    machine = describe(fields, ("quant", "params", "size", "backend", "gpu" if fields["gpu"] else "cpu"))
    build = f"build {fields['build']}" if fields["build"] else ""
    chosen = describe(fields, (*(name for name in CHOICES if name != "tool"), *fields.settings))
    figures = ", ".join(phrase(name, value) for name, value in row.result.figures.items())
    return [
        *([plain(f"{WARNING} {row.result.warning}", "warn")] if row.result.warning else []),
        plain(" · ".join(filter(None, (machine, build, chosen)))),
        *([plain(figures, "muted")] if figures else []),
        plain(shown("run", fields["run"]), "muted"),
    ]


def wrapped(paragraphs: Sequence[Text], look: Look, width: int) -> list[Text]:
    return [Text.assemble("  ", line) for text in paragraphs if text for line in look.wrap(text, max(1, width - 3))]
