"""Numbers and lists as people write them."""

import math
import sys
from collections.abc import Callable, Iterable
from decimal import Decimal


def number(value: float, digits: int = 3) -> str:
    """So many significant digits, and all of those before the point."""
    if value == 0 or not math.isfinite(value):
        return f"{value + 0.0:g}"
    if not 1e-4 <= abs(value) < 1e7:
        return f"{value:.{digits - 1}e}"
    return f"{value:,.{max(digits - 1 - math.floor(math.log10(abs(value))), 0)}f}"


def percent(probability: float) -> str:
    """Never 0% or 100%, which draws cannot establish."""
    if probability < 0.001:
        return "under 0.1%"
    if probability > 0.999:
        return "over 99.9%"
    return f"{probability:.0%}" if 0.01 <= probability <= 0.99 else f"{probability:.1%}"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"


def plain(value: float) -> str:
    """A setting, with no digits that it does not need and no exponent."""
    return f"{Decimal(f'{value + 0.0:.4g}'):,f}"


def numbers(limits: Iterable[float]) -> list[str]:
    """An estimate and its limits, with enough digits to tell the limits apart."""
    values = [float(value) for value in limits]
    width, size = abs(values[-1] - values[1]), max(map(abs, values))
    digits = math.ceil(math.log10(size / width)) + 1 if 0 < width < size < math.inf else 3
    return [number(value, min(max(digits, 3), 10)) for value in values]


def with_interval(
    limits: Iterable[float], name: str = "95% interval", form: Callable[[float], str] | None = None
) -> str:
    median, lower, upper = map(form, limits) if form else numbers(limits)
    return f"{median} ({name}{name and ' '}{lower} to {upper})"


def printable(text: str) -> str:
    """The text with a space for each control character, which no terminal or document can show."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def mid_sentence(text: str) -> str:
    """A heading without its capital, unless that begins an abbreviation or a name."""
    keeps = text[1:2].isupper() or text.startswith(("Dirichlet", "Bayes"))
    return text if keeps else text[:1].lower() + text[1:]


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
