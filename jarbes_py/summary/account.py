"""A fit in plain sentences, for the terminal, the notebook and the report."""

import textwrap
from collections.abc import Sequence

import numpy as np

from jarbes_py.spec import Draws, Run, Spec
from jarbes_py.studies import Measure, Studies
from jarbes_py.summary import bias, findings, sizes, subgroups, trust
from jarbes_py.summary.convergence import Convergence
from jarbes_py.support.wording import count, listing, plain, printable

Sections = dict[str, list[str]]

TRUST = "Can it be trusted?"
_LINES = textwrap.TextWrapper(88, "  ", "    ", break_on_hyphens=False)


def heading(spec: Spec) -> str:
    return f"{spec.title} ({spec.model}) of {sizes.of_studies(spec)}"


def model_sections(spec: Spec) -> Sections:
    return {"Assumptions": list(spec.assumptions), "Priors": priors(spec), "Data": data(spec)}


def fit_sections(spec: Spec, draws: Draws, run: Run, convergence: Convergence) -> Sections:
    sections = {
        "Warning": [] if convergence.converged else [not_converged(run, convergence)],
        "Result": [
            *findings.pooled(spec, draws),
            *findings.meaning(spec, draws),
            *findings.details(spec, draws),
        ],
        "Subgroups": subgroups.sentences(spec, draws),
        "Bias": bias.sentences(spec, draws),
        TRUST: trust.sentences(spec, draws, run),
        **model_sections(spec),
        "Sampling": sampling(run, convergence),
    }
    return {title: sentences for title, sentences in sections.items() if sentences}


def as_text(title: str, sections: Sections) -> str:
    lines = [title]
    for name, sentences in sections.items():
        lines += ["", name] if sentences else []
        for sentence in sentences:
            lines += _LINES.wrap(printable(sentence))
    return "\n".join(lines)


def analysis_scale(measure: Measure) -> str:
    return f", on the {measure.scale_name} scale" if measure.is_transformed else ""


def priors(spec: Spec) -> list[str]:
    sentences = ["; ".join(f"{name} ~ {prior}" for name, prior in spec.priors.items()) + "."]
    if spec.unit != 1:
        sentences.append(f"Default priors are scaled to the data, in units of {plain(spec.unit)}.")
    return sentences if spec.priors else []


def data(spec: Spec) -> list[str]:
    covariates = [f"Covariates: {terms}."] if (terms := findings.covariates(spec)) else []
    studies = spec.all_studies
    studies = studies if spec.likelihood == "normal" else studies.without_zero_cell_note()
    return about_studies(studies, spec.not_estimable) + covariates


def about_studies(studies: Studies, not_estimable: Sequence[str] = ()) -> list[str]:
    sentences = studies.account()
    if not_estimable:
        sentences.append(
            "Not estimable, since nobody or everybody had the event: "
            f"{listing(not_estimable, most=100)}."
        )
    return sentences


def sampling(run: Run, convergence: Convergence) -> list[str]:
    seed = "" if run.seed is None else f", seed {run.seed}"
    sentences = [
        f"{count(run.chains, 'chain', 'chains')} of {run.iterations:,} iterations in {run.engine} "
        f"({run.style} script{seed})."
    ]
    if np.isfinite(convergence.ess):
        sentences.append(
            f"{'Converged' if convergence.converged else 'Not converged'}: R-hat at most "
            f"{convergence.r_hat:.3f}, and at least {int(convergence.ess):,} effective draws."
        )
    return sentences


def not_converged(run: Run, convergence: Convergence) -> str:
    longer = int(float(f"{run.iterations * min(max(2 * convergence.shortfall, 3), 50):.1g}"))
    advice = f"Run longer chains (nr_iterations={longer})"
    if run.style == "textbook" and run.engine == "JAGS":
        advice += ", or use style='fast'"
    return (
        "The chains have not converged, so do not rely on these results: "
        f"{'; '.join(convergence.problems[:4])}. {advice}. If that does not help, the data may "
        "allow two explanations: look at plot('chains'), and add what you know through the priors."
    )
