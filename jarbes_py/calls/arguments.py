"""The arguments of each model function, gathered from where they are declared."""

from functools import cache

from jarbes_py.calls.r_arguments import accepted_by
from jarbes_py.models import form_of, model_function
from jarbes_py.sampling import Settings
from jarbes_py.studies.options import InputOptions
from jarbes_py.support.arguments import FROM_R, INPUT, MODEL, SAMPLING, Argument, declared


@cache
def arguments_of(model: str) -> dict[str, Argument]:
    own = declared(model_function(model), MODEL)
    from_r = [
        Argument(r.name, r.type | None, None, r.meaning(targets), FROM_R)
        for r, targets in accepted_by({argument.name for argument in own})
    ]
    if form_of(model) == "counts":
        text = "If False, the first four columns are yc, nc, yt and nt, whatever their headers."
        from_r.append(Argument("two_by_two", bool, None, text, FROM_R))
    everything = [*declared(InputOptions, INPUT), *own, *declared(Settings, SAMPLING), *from_r]
    return {argument.name: argument for argument in everything}
