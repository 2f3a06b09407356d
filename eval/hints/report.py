"""Prints how hints do on what was left out of their fit. `eval/score/hints.py` defines the figures."""

from collections import defaultdict
from statistics import mean

from model import Row

# `fixture` and `stray` are false alarms on those roles, and `amid` is `right` after a line of talk.
FIGURES = ("right", "wrong", "quiet", "alarm", "fixture", "stray", "amid")
BANDS = (0, 0.1, 0.3, 0.5, 0.7, 0.75, 0.85, 0.95, 1.01)


def outcomes(row: Row, is_hinted: bool) -> dict[str, bool]:
    by_role = {
        "case": {"right": is_hinted and row.is_right, "wrong": is_hinted and not row.is_right},
        "trap": {"quiet": not is_hinted},
        "talk": {"alarm": is_hinted},
        "amid": {"amid": is_hinted and row.is_right},
    }
    return by_role.get(row.role, {row.role: is_hinted})


def line(label: str, figures: dict[str, float]) -> str:
    return f"{label:26}" + "".join(f"{figures[it]:9.1f}" if it in figures else f"{'-':>9}" for it in FIGURES)


def show_group(groups: tuple[str, ...], judged: list[tuple[Row, float]], least: float, in_full: bool) -> None:
    samples: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for row, confidence in judged:
        if row.registry.group in groups:
            for figure, outcome in outcomes(row, confidence >= least).items():
                samples[row.registry.name][figure].append(outcome)
    sets = {name: {figure: 100 * mean(it) for figure, it in its.items()} for name, its in samples.items()}
    for name, figures in sets.items() if in_full else ():
        print(line(f"  {name}", figures))
    columns = {figure: [its[figure] for its in sets.values() if figure in its] for figure in FIGURES}
    print(line(f"{groups[0]} at {least:.2f}", {figure: mean(it) for figure, it in columns.items() if it}))


def show_calibration(kind: str, judged: list[tuple[Row, float]]) -> None:
    """Requests weigh as in the fit, where about half of them need an entry."""
    print(f"\n{kind + ' confidence':26}{'requests':>9}{'said':>9}{'right':>9}")
    for low, high in zip(BANDS, BANDS[1:], strict=False):
        band = [(row, it) for row, it in judged if row.registry.kind == kind and low <= it < high]
        total = sum(row.weight for row, _ in band) / 100 or 1
        said = sum(row.weight * it for row, it in band) / total
        right = sum(row.weight * row.is_right for row, _ in band) / total
        print(f"{f'  {low:.2f} to {min(high, 1):.2f}':26}{len(band):9}{said:9.1f}{right:9.1f}")


def show(rows: list[Row], confidences: list[float], least: float) -> None:
    judged = list(zip(rows, confidences, strict=True))
    print(f"{'':26}" + "".join(f"{it:>9}" for it in FIGURES))
    for groups in (("skills", "workflows"), ("cross-language",), ("everyday",), ("tools",), ("unrelated",)):
        show_group(groups, judged, least, in_full=True)
    for group in ("variant", "namesakes"):
        show_group((group,), judged, least, in_full=False)
    print()
    for other in (0.3, 0.4, 0.45, 0.5, 0.6, 0.8):
        show_group(("skills", "workflows"), judged, other, in_full=False)
    for kind in ("skill", "tool"):
        show_calibration(kind, judged)
