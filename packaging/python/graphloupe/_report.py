"""The result of a comparison, as attributes, as text and as HTML."""

import html
from collections.abc import Iterable, Mapping
from typing import Any, Literal

# JSON has no NaN and no infinity, so the program writes those as strings.
MEASURES = {"max_abs_error", "max_rel_error", "cosine", "snr_db", "mean_snr_db", "own_error", "allowance", "cost"}
MOST_LINES = 20
MOST_ROWS = 200


class Record:
    """An object of the program's JSON. Its keys are its attributes."""

    def __init__(self, fields: Mapping[str, Any]) -> None:
        vars(self).update({key: attribute(key, value) for key, value in fields.items()})

    def __getattr__(self, key: str) -> Any:
        raise AttributeError(f"there is no {key!r} here, only {', '.join(vars(self))}")

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{key}={value!r}' for key, value in vars(self).items())})"

    def to_dict(self) -> dict[str, Any]:
        return {key: plain(value) for key, value in vars(self).items()}


def attribute(key: str, value: Any) -> Any:
    if isinstance(value, list):
        return [attribute(key, item) for item in value]
    if isinstance(value, dict):
        return (Pair if key in ("first_divergence", "pairs", "ranking") else Record)(value)
    return float(value) if key in MEASURES and isinstance(value, str) else value


def plain(value: Any) -> Any:
    if isinstance(value, list):
        return [plain(item) for item in value]
    return value.to_dict() if isinstance(value, Record) else value


class Pair(Record):
    """A value of A and its partner in B."""

    a: str
    b: str
    node: str
    op: str
    paired_by: str
    doubtful: bool
    same_shape: bool
    within_tolerance: bool
    max_abs_error: float
    max_rel_error: float
    cosine: float
    snr_db: float
    cause: str | None
    #: With an eager module: the submodule that computed the value, as in `named_modules`, and at which of its calls.
    module: str
    module_call: int


class Report(Record):
    """Its attributes are the keys of `graphloupe compare --json`. It is true only where the verdict is `same`."""

    verdict: Literal["same", "different", "nothing-shown"]
    differs: bool
    doubts: list[str]
    first_divergence: Pair | None
    pairs: list[Pair]
    #: The program's notes and warnings.
    notes: list[str]

    def __bool__(self) -> bool:
        return self.verdict == "same"

    def __repr__(self) -> str:
        return "\n".join(map(printable, summary(self)))

    def _repr_html_(self) -> str:
        verdict, *lines = summary(self)
        parts = [element("strong", verdict), *(element("div", line) for line in lines)]
        if pairs := getattr(self, "pairs", []):
            parts.append(table_of_pairs(pairs, self.first_divergence))
        # A notebook would take the text between two dollar signs for a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def summary(report: Report) -> list[str]:
    lines = numbers_summary(report) if hasattr(report, "pairs") else structure_summary(report)
    return [*lines, *(f"nothing could be compared: {doubt}" for doubt in report.doubts), *few(report.notes)]


def structure_summary(report: Report) -> list[str]:
    changes = {kind: getattr(report, kind) for kind in ("added", "removed", "changed")}
    counts = ", ".join(f"{len(nodes)} {kind}" for kind, nodes in changes.items())
    lines = [f"{kind} {each.node} ({each.op}) {each.what}".strip() for kind in changes for each in changes[kind]]
    return [f"{report.verdict}: {counts}", *few(lines)]


def numbers_summary(report: Report) -> list[str]:
    diverging = sum(not pair.within_tolerance and not pair.doubtful for pair in report.pairs)
    lines = [f"{report.verdict}: {diverging} of {len(report.pairs)} pairs of values diverge"]
    if first := report.first_divergence:
        lines += divergence_summary(first)
    for side, outcome in vars(report.runs).items():
        if outcome.status == "failed":
            place = f" at {outcome.at.node} ({outcome.at.op})" if outcome.at.node else ""
            lines.append(f"{side.upper()} failed{place}: {outcome.at.message}")
    lines += few([finding.message for finding in report.outputs if finding.kind != "nothing-shown"])
    lines += [f"disabling {' and '.join(cure)} fixes it" for cure in report.cures]
    lines += few([f"{layer.cost:.3%} of the outputs: {layer.a}" for layer in getattr(report, "ranking", [])])
    return lines + (report.recorded.notes if hasattr(report, "recorded") else [])


def divergence_summary(first: Pair) -> list[str]:
    module = getattr(first, "module", None)
    within = "" if module is None else f" in the module {module}" if module else " in the top module's own code"
    lines = [
        f"first divergence{within}, at {first.node} ({first.op}): {first.a} / {first.b}",
        f"  largest error {first.max_abs_error:.3g} (relative {first.max_rel_error:.3g}), cosine {first.cosine:.6f}"
        if first.same_shape
        else "  the shapes differ",
    ]
    if explanation := getattr(first, "explanation", ""):
        lines.append(f"  {explanation}")
    if unpaired := [name or "the top module" for name in getattr(first, "unpaired_before", [])]:
        lines.append(
            f"  it may begin just before, where the export has no value to compare: {', '.join(few(unpaired))}"
        )
    return lines


def few(lines: list[str]) -> list[str]:
    return lines if len(lines) <= MOST_LINES else [*lines[:MOST_LINES], f"and {len(lines) - MOST_LINES} more"]


def printable(text: str) -> str:
    """A name in a model must not steer a terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def element(tag: str, text: str) -> str:
    return f"<{tag}>{html.escape(printable(text))}</{tag}>"


def row(tag: str, cells: Iterable[str], style: str = "") -> str:
    return f'<tr style="{style}">{"".join(element(tag, cell) for cell in cells)}</tr>'


def table_of_pairs(pairs: list[Pair], first: Pair | None) -> str:
    """Of a long list, the part around the first divergence, or else its end."""
    centre = next((i for i, pair in enumerate(pairs) if first and (pair.a, pair.b) == (first.a, first.b)), len(pairs))
    start = max(0, min(centre - MOST_ROWS // 2, len(pairs) - MOST_ROWS))
    shown = pairs[start : start + MOST_ROWS]
    rows = [row("th", ["A", "B", "Operator", "Relative error", "Cosine", "Result"])]
    for pair in shown:
        result = "same" if pair.within_tolerance else "doubtful" if pair.doubtful else "differs"
        cells = [pair.a, pair.b, pair.op, f"{pair.max_rel_error:.3g}", f"{pair.cosine:.6f}", result]
        rows.append(row("td", cells, "background: rgba(213, 94, 0, 0.2)" if result == "differs" else ""))
    title = element("summary", f"Pairs {start + 1} to {start + len(shown)} of {len(pairs)}")
    return f"<details>{title}<table>{''.join(rows)}</table></details>"
