"""An average in other samplers: a folder for each member, and their weights."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from jarbes_py.bugs.rendering import render
from jarbes_py.errors import InputError
from jarbes_py.export import read_folder, staged_folder
from jarbes_py.models.average import Average
from jarbes_py.sampling import Settings, completion
from jarbes_py.spec import EDITED, Draws, Sampled
from jarbes_py.storage.privacy import KeepColumns, trimmed
from jarbes_py.storage.records import from_json, to_json
from jarbes_py.support.files import PathLike, replacing
from jarbes_py.workflows import average as averaging
from jarbes_py.workflows.fitting import defined_again

RECORD, README = "average.json", "README.md"
_NEGLIGIBLE = 0.001  # A member that is less probable gets no folder.


def write_average(
    average: Average,
    settings: Settings,
    folder: PathLike,
    to: str,
    overwrite: bool,
    keep_columns: KeepColumns,
) -> Path:
    folder, seed = Path(folder).expanduser(), settings.chosen_seed()
    if (folder / README).exists() and not (folder / RECORD).exists():
        raise InputError(
            f"{folder} holds a {README} that this export would replace. Choose another."
        )
    if folder.is_dir() and any(folder.iterdir()) and not overwrite:
        raise InputError(
            f"{folder} already holds other content. Choose a new folder, or give overwrite=True "
            "(--overwrite)."
        )
    weights = averaging.weigh(average, np.random.default_rng([seed, 4]))
    chances, own = {}, replace(settings, seed=seed)
    with ExitStack() as drafts:  # No file takes its place until all are whole.
        for member, chance in zip(average.members, weights.probability, strict=True):
            if chance >= _NEGLIGIBLE:
                chances[member.name], place = float(chance), folder / member.name
                drafts.enter_context(
                    staged_folder(member.definition, None, own, place, to, overwrite, keep_columns)
                )
        record = {"spec": trimmed(average.spec, keep_columns), "seed": seed, "members": chances}
        guide = render("runners/average.md.j2", spec=average.spec, chances=chances)
        for name, text in ((RECORD, to_json(record)), (README, guide)):
            drafts.enter_context(replacing(folder / name)).write_text(text, encoding="utf-8")
    return folder


def read_average(folder: Path) -> Sampled:
    try:
        record: dict[str, Any] = from_json((folder / RECORD).read_text("utf-8"))
        average, seed = defined_again(record["spec"], standard_order=False), record["seed"]
        names = [member.name for member in average.members]  # type: ignore[union-attr]
        places = [names.index(name) for name in record["members"]]
    except OSError, ValueError, KeyError, TypeError, AttributeError:
        raise InputError(f"{folder} is not a whole folder written by export().") from None
    assert isinstance(average, Average)
    runs, draws = {}, {}
    for k in places:
        _, sampled, runs[names[k]] = read_folder(folder / names[k])
        definition, style = average.members[k].definition, runs[names[k]].style
        if style == EDITED:
            raise InputError(f"The script of {names[k]} was edited, so its weight no longer holds.")
        sampled = completion.shaped(definition.spec, sampled)
        draws[k] = completion.complete(definition, sampled, style, [seed, k])
    chains, length = (min(own["theta"].shape[axis] for own in draws.values()) for axis in (0, 1))

    def source(k: int) -> averaging.Source:
        def spread_out(count: int, thin: int) -> Draws:
            rows = np.linspace(0, length - 1, count).astype(int)
            return {name: values[:chains, rows] for name, values in draws[k].items()}

        return spread_out

    rng = np.random.default_rng([seed, 4])
    weights = averaging.weigh(average, rng)
    together = averaging.mixed(weights, source, chains, rng, places)(length, 1)
    script = averaging.joined_scripts({name: run.script for name, run in runs.items()})
    run = replace(runs[names[places[0]]], script=script, chains=chains)
    return averaging.result(average, weights.described(), together, run)
