"""Many fits at once, on whichever back end joblib is configured to use."""

from collections.abc import Callable, Sequence
from typing import Any

from joblib import Parallel, delayed

from jarbes_py.errors import InputError, SamplerError
from jarbes_py.sampling import backends
from jarbes_py.support.progress import progress_bar


def run_all(
    work: Callable[..., Any],
    jobs: Sequence[tuple[Any, ...]],
    title: str,
    cores: int | None,
    progress: bool,
) -> list[Any]:
    """Each job's result in order, or its error, so that one failure loses no other."""
    # JAGS releases the interpreter's lock, so threads serve unless the user configures otherwise.
    pool = Parallel(cores or -1, prefer="threads", return_as="generator_unordered")
    results = {}
    with progress_bar(title, progress) as bar:
        bar.expect(len(jobs))
        try:
            for index, result in pool(
                delayed(_attempt)(n, work, job) for n, job in enumerate(jobs)
            ):
                results[index] = result
                bar.advance()
        except KeyboardInterrupt:
            backends.interrupt_all()
            raise
    return [results[index] for index in range(len(jobs))]


def _attempt(index: int, work: Callable[..., Any], job: tuple[Any, ...]) -> tuple[int, Any]:
    try:
        return index, work(*job)
    except InputError as error:
        return index, error
    except SamplerError as error:
        return index, SamplerError(str(error))
