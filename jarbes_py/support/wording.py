"""Numbers and lists as people write them."""

import math
import sys
from collections.abc import Iterable


def number(value: float) -> str:
    """Three significant digits."""
    if value == 0 or not math.isfinite(value):
        return f"{value + 0.0:g}"
    if not 1e-4 <= abs(value) < 1e7:
        return f"{value:.2e}"
    return f"{value:,.{max(2 - math.floor(math.log10(abs(value))), 0)}f}"


def percent(probability: float) -> str:
    """Never 0% or 100%, which draws cannot establish."""
    if probability < 0.001:
        return "under 0.1%"
    if probability > 0.999:
        return "over 99.9%"
    return f"{probability:.0%}" if 0.01 <= probability <= 0.99 else f"{probability:.1%}"


def with_interval(limits: Iterable[float]) -> str:
    median, lower, upper = map(number, limits)
    return f"{median} (95% interval {lower} to {upper})"


def count(n: int, one: str = "study", many: str = "studies") -> str:
    return f"{n:,} {one if n == 1 else many}"


def listed(items: Iterable[str], last: str = "and", most: int = sys.maxsize) -> str:
    """Items as a phrase: "a, b and c"."""
    words = list(items)
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def listing(items: Iterable[str], most: int = 6) -> str:
    return listed(items, most=most)
