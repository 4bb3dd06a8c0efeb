"""After any change to what an entry reaches, the cache never runs the old code."""

import os
import re
import subprocess
import sys

import pytest

HEAD = """
import collections, dataclasses, enum, functools, operator, os, threading, typing
import numba, numpy as np
from numba.experimental import jitclass
from numba.extending import *
from rummy_env.kernels.jit import entry, kernel
"""

# Each case defines some names, and gives an expression that is worth N.
CASES = {
    "enum class": ("class E(enum.IntEnum): A = N", "E.A + 0"),
    "enum member": ("A = enum.Enum('E', {'A': N}).A", "A.value"),
    "named tuple's order": (
        "P = collections.namedtuple('P', 'a b' if N == 1 else 'b a'); p = P(1, 2)",
        "p.a",
    ),
    "typed named tuple": ("class P(typing.NamedTuple): a: int = N\np = P()", "p.a"),
    "nesting": ("T = ((0,), 0) if N == 1 else ((0, 0),)", "len(T[0])"),
    "string": ("S = ' at 0x' + 'y' * N", "len(S) - 6"),
    "record": ("R = np.zeros(1, [('a', 'i1', 2000)]); R['a'][0, 1000] = N", "R[0].a[1000]"),
    "argument names": (
        "f = kernel(eval('lambda ' + ['a, b: a', 'b, a: b'][N - 1]))",
        "f(a=1, b=2)",
    ),
    "module as argument": (
        "m = type(os)('m'); m.x = N; f = kernel(lambda module: module.x)",
        "f(m)",
    ),
    "locals": (
        "@numba.njit(locals={'x': [numba.int8, numba.int16][N - 1]})\n"
        "def f(y):\n    x = y\n    return 1 + (x > 0)",
        "f(200)",
    ),
    "signature": ("f = numba.njit(['i8(i1)', 'i8(i2)'][N - 1])(lambda x: 1 + (x > 0))", "f(200)"),
    "vectorize": ("f = numba.vectorize(lambda x: x + N)", "f(0)"),
    "jitable": ("f = register_jitable(lambda: N)", "f()"),
    "overload": ("def f(): pass\noverload(f)(lambda: lambda: N)", "f()"),
    "overload of a library": ("overload(os.getpid)(lambda: lambda: N)", "os.getpid()"),
    "operator": (
        "overload(operator.neg)(lambda x: (lambda x: N) if x == numba.none else None)",
        "-NONE",
    ),
    "method": (
        "overload_method(numba.types.Integer, 'mine')(lambda x: lambda x: N)",
        "np.int64(1).mine()",
    ),
    "attribute": ("overload_attribute(numba.types.Integer, 'my')(lambda x: lambda x: N)", "ONE.my"),
    "intrinsic": (
        "f = intrinsic(lambda _: (numba.int64(), lambda c, *_: c.get_constant(numba.int64, N)))",
        "f()",
    ),
    "lowering": (
        "def f(): pass\ntype_callable(f)(lambda _: lambda: numba.int64)\n"
        "lower_builtin(f)(lambda c, *_: c.get_constant(numba.int64, N))",
        "f()",
    ),
    "jitclass": (
        "@jitclass([])\nclass C:\n    def __init__(self): pass\n    def get(self): return N\n"
        "f = numba.njit(_nrt=True)(lambda: C().get())",
        "f()",
    ),
}
# Here only an overload's Python code reads the value.
READ_BY_AN_OVERLOAD = {
    "dict": ("D = {'a': [{N}]}", "min(D['a'][0])"),
    "class": ("class C: a = N", "C.a"),
    "instance": ("c = dataclasses.make_dataclass('C', ['a'])(N)", "c.a"),
    "partial": ("g = functools.partial(max, 0, N)", "g()"),
    "cached function": ("g = functools.cache(lambda: N)", "g()"),
    "unreadable object": ("g = threading.local(); g.a = N", "g.a"),
}
for name, (setup, value) in READ_BY_AN_OVERLOAD.items():
    body = f"def f(): pass\n@overload(f)\ndef _():\n    n = {value}\n    return lambda: n"
    CASES[name] = f"{setup}\n{body}", "f()"

# A forked child starts quickly, and takes away with it what a case adds to numba.
DRIVER = """
import os, runpy, sys, traceback
import numba.experimental, rummy_env.kernels.jit
numba.njit(lambda: 0)()
for file in sys.argv[1:]:
    if not os.fork():
        try:
            answer = runpy.run_path(file, run_name="__main__")["answer"]
            print(answer(), sum(answer.stats.cache_hits.values()), flush=True)
        except Exception:
            print("failed", flush=True)
            traceback.print_exc()
        os._exit(0)
    os.wait()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_every_kind_of_change_is_compiled_and_no_change_is_a_hit(tmp_path):
    def run(number):
        files = [tmp_path / f"case{index}.py" for index in range(len(CASES))]
        for file, (setup, value) in zip(files, CASES.values(), strict=True):
            text = f"{HEAD}ONE, NONE = 1, None\n{setup}\n"
            text += f"@entry\ndef answer():\n    return {value}\n"
            file.write_text(re.sub(r"\bN\b", str(number), text))
        lines = subprocess.check_output([sys.executable, "-c", DRIVER, *files], text=True)
        return dict(zip(CASES, lines.splitlines(), strict=True))

    assert run(1) == dict.fromkeys(CASES, "1 0")
    assert run(2) == dict.fromkeys(CASES, "2 0")
    assert run(2) == dict.fromkeys(CASES, "2 1") | {"unreadable object": "2 0"}


def test_prose_and_the_order_of_sets_cost_no_compiling(tmp_path):
    def run(prose, seed):
        (tmp_path / "mine.py").write_text(
            f"{HEAD}# {prose}\nNAMES = frozenset('abcdef')\n"
            f"def f(): pass\noverload(f)(lambda: (lambda: 1) if 'a' in NAMES else None)\n"
            f"@entry\ndef answer():\n    '{prose}'\n    return f()\n"
            "print(answer(), sum(answer.stats.cache_hits.values()))"
        )
        settings = os.environ | {"PYTHONHASHSEED": seed}
        return subprocess.check_output([sys.executable, tmp_path / "mine.py"], env=settings).split()

    assert [run("One.", "1"), run("Another.", "2")] == [[b"1", b"0"], [b"1", b"1"]]
