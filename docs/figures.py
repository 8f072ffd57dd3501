"""Redraw the figures of the docs from the pages' own examples: python docs/figures.py"""

import contextlib
import io
import re
import tempfile
from pathlib import Path

DOCS = Path(__file__).resolve().parent
# By page: each figure, as an expression in the names that the page's code leaves behind.
FIGURES = {
    "plots": {"journal-forest": "fit.plot(favours=('magnesium', 'control'), width='double')"},
    "covid": {"covid": "fits.plot()"},
    "magnesium": {"mechanisms": "fit.plot('mechanisms')"},
    "bcg": {"bcg": "by_latitude.plot('regression')"},
    "classical": {"classical": "fit.plot()"},
    "arm-level": {"arms": "fit.plot('arms')"},
    "tau-trace": {"tau-trace": "fit.plot('tau_trace', combinations=groups)"},
    "evidence-priors": {"prior-sweep": "fit.sensitivity('prior_mu').plot()"},
    "elicited-bias": {"elicited": "result.plot()"},
    "course": {
        "graph": "bnp.graph()",
        "chains-textbook": "bnp.fit_quietly(style='textbook', nr_iterations=3000).plot('chains')",
        "chains-fast": "bnp.fit_quietly(nr_iterations=3000).plot('chains')",
    },
}

for page, figures in FIGURES.items():
    names: dict = {}
    code = re.findall(r"```python\n(.*?)```", (DOCS / f"{page}.md").read_text(), re.S)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        with contextlib.redirect_stdout(io.StringIO()):
            exec("\n".join(code), names)
        for name, expression in figures.items():
            eval(expression, names).savefig(DOCS / "figures" / f"{name}.png", dpi=110)
