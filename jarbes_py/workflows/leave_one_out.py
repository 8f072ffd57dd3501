"""The same model without each study in turn."""

from dataclasses import replace

from jarbes_py.errors import InputError
from jarbes_py.models import options_of
from jarbes_py.sampling import Settings
from jarbes_py.workflows.refits import Fitted, Refits, refit

MOST_STUDIES = 2000


def leave_one_out(fit: Fitted, settings: Settings) -> Refits:
    spec, studies = fit.spec, fit.spec.all_studies
    names = spec.labels(spec.observation_dim)
    if len(names) > MOST_STUDIES:
        raise InputError(f"leave_one_out makes a fit for each study, of at most {MOST_STUDIES:,}.")
    # What the full data decided stays decided, so that only the study changes.
    held = {"unit": spec.unit, "direction": spec.direction, "prior_B": spec.priors.get("B")}
    options = spec.options | {
        name: x for name, x in held.items() if x and name in options_of(spec.model)
    }
    owners, variants = studies.table.index.map(spec.study_of), {}
    for name in names:
        own = dict(options)
        if spec.anchor_rule == "given":
            own["anchors"] = {label: x for label, x in spec.anchors.items() if label != name}
        variants[name] = spec.model, replace(studies, table=studies.table[owners != name]), own
    return refit(fit, variants, "(none)", "left out", settings)
