"""The same model without each study in turn."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from jarbes_py.errors import InputError
from jarbes_py.models import options_of
from jarbes_py.workflows.refits import Refits, refit

if TYPE_CHECKING:
    from jarbes_py.results.fit import Fit


def leave_one_out(fit: Fit, settings: dict[str, Any]) -> Refits:
    spec = fit.model.spec
    if len(spec.studies.table) > 2000:
        raise InputError("leave_one_out takes at most 2,000 studies: it makes a fit for each.")
    # What the full data decided stays decided, so that only the study changes.
    held = {"unit": spec.unit, "direction": spec.direction, "prior_B": spec.priors.get("B")}
    options = spec.options | {
        name: x for name, x in held.items() if x and name in options_of(spec.model)
    }
    variants = {}
    for label in spec.studies.table.index:
        own = dict(options)
        if isinstance(options.get("anchors"), Mapping):
            own["anchors"] = {name: x for name, x in spec.anchors.items() if name != label}
        rest = replace(spec.studies, table=spec.studies.table.drop(index=label))
        variants[label] = spec.model, rest, own
    return refit(fit, variants, "(none)", "left out", settings)
