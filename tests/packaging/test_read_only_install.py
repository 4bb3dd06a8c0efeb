"""The package works where numba cannot write beside it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import rummy_env

PROGRAM = """
import rummy_env
print(rummy_env.__file__)
print(rummy_env.find_melds(["KH AH 2H"]).value.tolist())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="moves the user's cache by XDG_CACHE_HOME")
@pytest.mark.parametrize("home_is_writable", [True, False])
def test_kernels_compile_in_a_read_only_install(tmp_path, home_is_writable):
    package, home = tmp_path / "rummy_env", tmp_path / "home"
    source = Path(rummy_env.__file__).parent
    shutil.copytree(source, package, ignore=shutil.ignore_patterns("__pycache__"))
    # Permissions do not stop root, but a file where a folder must go stops everybody.
    for module in list(package.rglob("__init__.py")):
        (module.parent / "__pycache__").touch()
    if not home_is_writable:
        home.touch()
    settings = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}
    settings["XDG_CACHE_HOME"] = str(home)

    command = [sys.executable, "-c", PROGRAM]
    printed = subprocess.check_output(command, cwd=tmp_path, env=settings, text=True)
    assert printed.splitlines() == [str(package / "__init__.py"), "[23]"]
    assert not list(package.rglob("*.nbi"))
    assert bool(list(tmp_path.rglob("*.nbi"))) == home_is_writable
