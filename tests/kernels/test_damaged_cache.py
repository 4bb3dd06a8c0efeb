"""Nothing that happens to the compile cache stops a program, and one process fills each entry."""

import contextlib
import errno
import gc
import importlib.util
import io
import multiprocessing
import os
import signal
import sys
import threading
import time

import pytest
from numba.core import caching, dispatcher

import rummy_env
from rummy_env.kernels import cache, compiler

JIT = "kernels" if hasattr(rummy_env, "kernels") else "_core"


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Each call is a new start of a program with one entry: its answer, and if it compiled."""
    source = tmp_path / "mine.py"
    source.write_text(
        f"from rummy_env.{JIT}.jit import entry\n@entry\ndef twice(x):\n    return 2 * x\n"
    )
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "cache"))

    def run(value=21):
        found = importlib.util.spec_from_file_location("mine", source)
        module = importlib.util.module_from_spec(found)
        monkeypatch.setitem(sys.modules, "mine", module)
        found.loader.exec_module(module)
        return module.twice(value), bool(module.twice.stats.cache_misses)

    return run


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", [lambda x: b"", lambda x: x[: len(x) // 2], lambda x: x[::-1]])
def test_a_damaged_file_is_compiled_again_and_mended(start, tmp_path, suffix, damage):
    assert start() == (42, True)
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    assert [start(), start()] == [(42, True), (42, False)]


@contextlib.contextmanager
def full_disk(monkeypatch, step):
    def refuse(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(caching.IndexDataCacheFile, step, refuse)
        yield


@pytest.mark.parametrize("step", ["_save_index", "_save_data"])
def test_a_full_disk_only_costs_the_cache(start, monkeypatch, step):
    with full_disk(monkeypatch, step):
        assert start() == (42, True)
    assert [start(), start()] == [(42, True), (42, False)]


def test_a_failed_save_never_brings_the_code_of_other_types(start, tmp_path, monkeypatch):
    start()
    next(tmp_path.rglob("*.nbi")).unlink()
    with full_disk(monkeypatch, "_save_data"):
        start(0.25)
    assert start(0.25) == (0.5, True)


def test_the_times_of_files_do_not_count(start, tmp_path):
    start()
    os.utime(tmp_path / "mine.py", (1, 1))
    assert start() == (42, False)


@pytest.mark.parametrize("folder", ["cache", ""])
@pytest.mark.parametrize("another_is_writable", [True, False])
def test_a_filled_cache_serves_once_it_is_read_only(
    start, tmp_path, monkeypatch, folder, another_is_writable
):
    def refuse(*arguments):
        raise PermissionError

    def probe(dir):  # Permissions would not stop root.
        writable = another_is_writable and dir.startswith(str(tmp_path / "home"))
        return io.BytesIO() if writable else refuse()

    monkeypatch.setattr("numba.config.CACHE_DIR", folder and str(tmp_path / folder))
    monkeypatch.setattr(caching.AppDirs, "user_cache_dir", str(tmp_path / "home"))
    assert start() == (42, True)
    monkeypatch.setattr(caching.tempfile, "TemporaryFile", probe)
    if not another_is_writable:
        monkeypatch.setattr(caching.IndexDataCacheFile, "_open_for_write", refuse)
    assert start() == (42, False)
    assert cache.can_be_kept() == another_is_writable
    assert [start(0.5), start(0.5)] == [(1.0, True), (1.0, not another_is_writable)]


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
def test_ctrl_c_does_not_wait_for_llvm_and_the_next_call_works(start, monkeypatch):
    released, finished = threading.Event(), []

    def stuck(*arguments):
        os.kill(os.getpid(), signal.SIGINT)
        finished.append(released.wait(60))

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(compiler._EntryLibrary, "_finalize_final_module", stuck)
        start()
    assert finished == [] and gc.isenabled()
    released.set()
    assert start() == (42, True)


def test_only_a_terminal_is_told_and_only_of_compiling(start, monkeypatch, capsys):
    start()
    assert capsys.readouterr() == ("", "")
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    start()
    assert terminal.getvalue() == ""
    start(0.5)
    assert terminal.getvalue().startswith("Compiling mine.twice")


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("first_dies", [False, True])
def test_of_two_processes_one_compiles_and_the_other_waits(start, monkeypatch, first_dies):
    context = multiprocessing.get_context("fork")
    compiling, compile_now = context.Event(), dispatcher._FunctionCompiler.compile

    def slowly(*arguments):
        compiling.set()
        time.sleep(0.5)
        return os._exit(1) if first_dies else compile_now(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(dispatcher._FunctionCompiler, "compile", slowly)
        first = context.Process(target=start)
        first.start()
    assert compiling.wait(60)
    assert start() == (42, first_dies)
    first.join()
