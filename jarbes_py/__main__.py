"""The `jarbes` command as a process of its own. `python -m jarbes_py` is the same."""

import atexit
import gc


def run() -> None:
    # Collecting garbage among the imports, and again at exit, took a quarter of a short command.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    from jarbes_py.cli import main

    main()


if __name__ == "__main__":
    run()
