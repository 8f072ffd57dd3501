"""Living in a user's process: threads, JAGS's own state, memory and signals."""

import gc
import os
import signal
import subprocess
import sys
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from cases import CASES, STUDIES, model_of

import jarbes_py as jb
from jarbes_py.sampling.backends import library as jags

pytestmark = pytest.mark.filterwarnings("ignore::jarbes_py.errors.ConvergenceWarning")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
with_signals = pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")


@pytest.fixture(params=["pyjags", "program"])
def backend(request):
    if request.param == "program":
        request.getfixturevalue("jags_program")
    else:
        pytest.importorskip("pyjags")
    return request.param


def python(code, **options):
    command = [sys.executable, "-W", "ignore", "-c", textwrap.dedent(code)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)


def test_fits_from_several_threads_equal_fits_in_turn():
    def draws(seed):
        model = [jb.metarandom, jb.bcmeta, jb.bcmixmeta][seed % 3]
        style = ["fast", "textbook"][seed % 2]
        return model(STUDIES, seed=seed, style=style, nr_iterations=200).draws["theta"]

    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(draws, range(12)))
    assert all(np.array_equal(found, draws(seed)) for seed, found in enumerate(together))


def test_a_users_glm_module_changes_nothing_and_stays_on():
    pytest.importorskip("pyjags")
    process = python("""
        import jarbes_py as jb, pyjags
        from pyjags.console import SAMPLER_FACTORY, Console
        def fit():
            return jb.metarandom("bcg", style="textbook", seed=1, nr_iterations=500).idata
        before = fit()
        pyjags.load_module("glm")
        active = Console.listFactories(SAMPLER_FACTORY)
        print(fit().identical(before), Console.listFactories(SAMPLER_FACTORY) == active)
    """)
    assert process.communicate()[0].split() == ["True", "True"]


def test_a_sampler_failure_is_one_clear_error(backend):
    far = STUDIES.assign(TE=np.arange(10) * 100.0, seTE=0.1)
    with pytest.raises(jb.SamplerError, match='style="textbook"') as caught:
        jb.bcmixmeta(far, prior_tau=jb.Fixed(0), K=2, seed=1, nr_iterations=100, backend=backend)
    assert "node" not in str(caught.value).lower()


def interrupted(code):
    """What a program prints after Ctrl-C, sent a second after its first line, and its status."""
    process = python(code, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    try:
        process.stdout.readline()
        time.sleep(1)
        process.send_signal(signal.SIGINT)
        return process.communicate(timeout=30)[0].strip(), process.returncode
    finally:
        process.kill()


@with_signals
def test_ctrl_c_stops_the_chains(backend):
    code = f"""
        import jarbes_py as jb, threading
        jb.metarandom("bcg")
        print("sampling", flush=True)
        try:
            jb.bcmixmeta("bcg", nr_iterations=10**8, nr_thin=10**5, backend={backend!r})
        except KeyboardInterrupt:
            print(threading.active_count())
    """
    assert interrupted(code) == ("1", 0)


@on_linux
@pytest.mark.slow
def test_500_fits_leak_no_memory_or_files(backend):
    def use(count):
        for seed in range(count):
            model = [jb.metarandom, jb.bcmeta, jb.bcmixmeta][seed % 3]
            model(STUDIES, seed=seed, nr_iterations=200, nr_adapt=20, backend=backend)
        gc.collect()
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE"), len(list(Path("/proc/self/fd").iterdir()))

    memory, files = use(100)
    later_memory, later_files = use(500)
    # One fit's draws take 0.2 MB, so keeping them would add 100 MB.
    assert later_memory - memory < 10e6 and later_files <= files


@pytest.mark.parametrize("case", [case for case in CASES if case.startswith(("bc", "metarandom"))])
def test_fast_scripts_run_in_parallel(case, monkeypatch):
    monkeypatch.setattr(jags, "_ONE_AT_A_TIME", None)
    assert model_of(case).fit(nr_iterations=40, nr_adapt=10).run.style == "fast"


@with_signals
def test_ctrl_c_stops_parallel_fits_cleanly(backend):
    code = f"""
        import jarbes_py as jb
        jb.metarandom("bcg")
        endless = dict(nr_iterations=10**8, nr_thin=10**5)
        print("sampling", flush=True)
        try:
            jb.fit_many("bcmeta", ["bcg", "no2"], cores=2, backend={backend!r}, **endless)
        except KeyboardInterrupt:
            print("stopped")
    """
    assert interrupted(code) == ("stopped", 0)


def test_reading_a_file_imports_nothing_that_fits():
    process = python("""
        import atexit, sys
        from jarbes_py.__main__ import run
        heavy = {"jarbes_py.models", "jarbes_py.results", "joblib", "scipy", "jinja2", "formulaic"}
        atexit.register(lambda: print(heavy & set(sys.modules)))
        sys.argv[1:] = ["read", "bcg"]
        run()
    """)
    lines = process.communicate()[0].splitlines()
    assert len(lines) == 15 and lines[-1] == "set()"
