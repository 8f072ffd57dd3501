"""A model's equations, in LaTeX."""

import re
from dataclasses import dataclass

from jarbes_py.bugs.rendering import environment
from jarbes_py.models.definition import Definition

_GREEK = ("mu", "tau", "sigma", "alpha", "gamma", "nu", "rho", "beta", "phi")


@dataclass(frozen=True, repr=False)
class Equations:
    latex: str

    def __repr__(self) -> str:
        return self.latex

    def _repr_latex_(self) -> str:
        return f"$${self.latex}$$"


def _symbol(name: str) -> str:
    base, _, rest = name.replace("_", " ").partition(" ")
    base = f"\\{base}" if base in _GREEK else base if len(base) == 1 else rf"\text{{{base}}}"
    return base + (f"_\\{rest}" if rest in _GREEK else rf"_\text{{{rest}}}" if rest else "")


def equations(definition: Definition) -> Equations:
    template = environment().get_template(definition.structure.template)
    text = template.make_module(definition.context | {"dialect": "jags"}).equations()  # type: ignore[attr-defined]
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    for name, prior in definition.spec.priors.items():
        numbers = re.sub(
            r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", str(prior).removeprefix(prior.family)
        )
        lines.append(rf"{_symbol(name)} &\sim \text{{{prior.family}}}{numbers}")
    return Equations("\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}")
