"""A model's equations, in LaTeX."""

import re
from dataclasses import dataclass

from jarbes_py.bugs.rendering import render
from jarbes_py.spec import Definition

_GREEK = ("mu", "tau", "sigma", "alpha", "gamma", "nu", "rho", "beta", "phi")


@dataclass(frozen=True, repr=False)
class Equations:
    latex: str

    def __repr__(self) -> str:
        return self.latex

    def _repr_latex_(self) -> str:
        return f"$${self.latex}$$"


def _symbol(name: str) -> str:
    base, _, rest = name.partition("_")
    base = f"\\{base}" if base in _GREEK else base if len(base) == 1 else rf"\text{{{base}}}"
    return base + (f"_\\{rest}" if rest in _GREEK else rf"_\text{{{rest}}}" if rest else "")


def equations(definition: Definition) -> Equations:
    lines = render(definition, f"equations/{definition.templates}.tex.j2").strip().splitlines()
    for name, prior in definition.spec.priors.items():
        numbers = re.sub(
            r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", str(prior).removeprefix(prior.family)
        )
        lines.append(rf"{_symbol(name)} &\sim \text{{{prior.family}}}{numbers}")
    return Equations("\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}")
