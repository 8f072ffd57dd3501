"""A progress bar on standard error, shown only in a terminal or a notebook."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class Bar:
    """Counts steps of work whose total may grow."""

    def __init__(self, display: Any = None, title: str = "") -> None:
        self._display = display
        self._task = display.add_task(title, total=None) if display else None

    def expect(self, steps: int) -> None:
        """Say how many steps remain."""
        if self._display:
            self._display.update(self._task, total=self._display.tasks[0].completed + steps)

    def advance(self, steps: int = 1) -> None:
        if self._display:
            self._display.advance(self._task, steps)


@contextmanager
def progress_bar(title: str, wanted: bool = True) -> Iterator[Bar]:
    watched = sys.stderr is not None and sys.stderr.isatty() or "ipykernel" in sys.modules
    if not (wanted and watched):
        yield Bar()
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as display:
        yield Bar(display, title)
