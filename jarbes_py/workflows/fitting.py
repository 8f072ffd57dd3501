"""Sample a model, or an average of models."""

from jarbes_py.models import define
from jarbes_py.models.average import Average
from jarbes_py.models.definition import Definition
from jarbes_py.sampling import Settings, pipeline
from jarbes_py.spec import Sampled, Spec
from jarbes_py.workflows import average


def defined_again(spec: Spec, standard_order: bool = True) -> Definition | Average:
    return define(spec.model, spec.all_studies, spec.options, standard_order)


def sample(model: Definition | Average, settings: Settings) -> Sampled:
    if isinstance(model, Average):
        return average.sample(model, settings)
    return pipeline.sample(model, settings)
