"""The compile cache, and what `kernels/jit.py` assumes of numba's internals."""

import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from rummy_env.kernels.bitboards import DECK, tally
from rummy_env.kernels.jit import each, entry, inlined, kernel, lsb, popcount

SOURCES = {
    "mine/__init__.py": "",
    "mine/top.py": """
from mine.deep import inner
from rummy_env.kernels.jit import entry
@entry
def answer():
    return inner.helper(1)
print(answer(), sum(answer.stats.cache_hits.values()))
""",
    "mine/deep/__init__.py": "",
    "mine/deep/inner.py": """
from mine.deep.numbers import SMALL, TABLE
from rummy_env.kernels.jit import kernel
@kernel
def helper(index):
    return TABLE[index] + SMALL + 100
""",
    "mine/deep/numbers.py": "import numpy\nSMALL, TABLE = 1, numpy.array([0, 10])\n",
}


def test_the_cache_follows_every_source_that_an_entry_reaches_and_no_other(tmp_path):
    def run(name=None, old="", new=""):
        if name:
            (tmp_path / name).write_text((tmp_path / name).read_text().replace(old, new))
        command = [sys.executable, "-B", "-m", "mine.top"]
        return subprocess.check_output(command, cwd=tmp_path, text=True).split()

    for name, text in SOURCES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    assert run() == ["111", "0"]
    (tmp_path / "mine/deep/.#inner.py").symlink_to("an editor's lock")
    (tmp_path / "mine/.top.py").write_text("an editor's copy")
    assert run() == ["111", "1"]
    assert run("mine/deep/inner.py", "100", "200") == ["211", "0"]
    assert run("mine/deep/numbers.py", "10]", "20]") == ["221", "0"]
    assert run("mine/deep/numbers.py", "= 1,", "= 2,") == ["222", "0"]


def test_a_kernel_is_compiled_once_for_all_integers_and_is_not_pasted_in():
    @kernel
    def twice(number):
        return 2 * number

    @inlined
    def pasted(small):
        return twice(small[0]) + twice(3) + twice(4)

    assert numba.njit(lambda small: pasted(small))(np.array([100], np.int8)) == 214
    assert twice.signatures == [(numba.int64,)]
    for function, is_pasted in ((twice, False), (pasted, True)):
        (compiled,) = function.overloads.values()
        assert ("alwaysinline" in str(compiled.library.code)) == is_pasted
    assert twice(2**70) == 2**71  # from Python, it is Python


def test_only_the_entry_becomes_machine_code_yet_its_kernels_can_print_raise_and_recur(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))

    @kernel
    def factorial(number):
        if number < 0:
            raise ValueError("negative")
        print("at", number)
        return 1 if number < 2 else number * factorial(number - 1)

    outer = entry(lambda number: factorial(number))
    assert (outer(3), capsys.readouterr().out) == (6, "at 3\nat 2\nat 1\n")
    with pytest.raises(ValueError, match="negative"):
        outer(-1)
    (compiled,) = factorial.overloads.values()
    assert not list(compiled.library.get_defined_functions())


SHARED = """
import numba, numpy as np
from rummy_env.kernels.jit import entry, kernel
@kernel
def inner(unused, numbers, rounds):
    total = 1
    for turn in range(rounds):
        for place in range(len(numbers)):
            total += numbers[place] * turn % 7 + (total >> 3)
            numbers[place] = total % 11
            if total == -1:
                print(total)
    return total
@entry
def outer(numbers, n):
    return inner(1, numbers, n) + inner(2, numbers, n + 1) + inner(3, numbers, n + 2)
outer(np.arange(5), 3)
plain = numba.njit(lambda numbers, n: inner(0, numbers, n))
print(plain(np.arange(5), 3), inner(0, np.arange(5), 3))
"""


def test_a_plain_numba_function_never_calls_an_entrys_own_copy_of_a_kernel(tmp_path):
    """LLVM drops that copy's unused arguments, so such a call gave wrong results or crashed."""
    (tmp_path / "mine.py").write_text(SHARED)
    command = [sys.executable, "mine.py"]
    compiled, python = subprocess.check_output(command, cwd=tmp_path, text=True).split()
    assert compiled == python != "1"


BULKY = """
from rummy_env.kernels import compiler, jit
compiler._BULK = 1
@jit.kernel
def inner(number):
    return number + 1
@jit.kernel
def bulky(number):
    return 2 * inner(number)
@jit.entry
def first():
    return bulky(1)
@jit.entry
def second():
    return bulky(2)
"""


def test_a_switch_compiles_and_caches_without_our_pipeline(tmp_path):
    def run(switch):
        program = (
            "from mine import *; import sys; "
            "print(answer(), 'rummy_env.kernels.compiler' in sys.modules, len(helper.overloads))"
        )
        settings = os.environ | {"RUMMY_STOCK_NUMBA": switch}
        command = [sys.executable, "-c", program]
        return subprocess.check_output(command, cwd=tmp_path, env=settings, text=True).split()

    (tmp_path / "mine.py").write_text(
        "from rummy_env.kernels.jit import each, entry, kernel, lsb\n"
        "helper = kernel(lambda board: len(range(lsb(board))))\n"
        "@entry\ndef answer():\n    for bit in each(8):\n        return bit + helper(16)\n"
    )
    assert run("0") == ["7", "True", "1"]
    assert [run("1"), run("1")] == [["7", "False", "1"], ["7", "False", "0"]]


def test_a_bulky_kernel_is_built_once_and_each_entry_keeps_it(tmp_path):
    def run(program):
        command = [sys.executable, "-c", f"from mine import *; {program}"]
        return subprocess.check_output(command, cwd=tmp_path, text=True).split()

    (tmp_path / "mine.py").write_text(BULKY)
    parts = "[{p.name: p for p in f.overloads[()].library.parts}['bulky'] for f in (first, second)]"
    program = f"print(first(), second()); one, other = {parts}; print(one is other)"
    assert run(program) == ["4", "6", "True"]
    assert run("print(second(), first(), len(bulky.overloads))") == ["6", "4", "0"]


@entry
def _tally(counts, board):
    tally(counts, board)


def test_tally_adds_to_52_counts_and_leaves_their_neighbours():
    for board in [0, DECK, *np.random.default_rng(0).integers(DECK, size=20).tolist()]:
        compiled, plain = np.arange(60, dtype=np.int8), list(range(60))
        _tally(compiled[3:], board)
        for card in each(board):
            plain[3 + card] += 1
        assert compiled.tolist() == plain


def test_machine_code_is_named_after_a_records_fields_not_its_place_in_the_process():
    program = """
import numba, numpy, sys, rummy_env
from rummy_env.kernels.jit import kernel
for name in sys.argv[1]:
    kind, nothing = numba.from_dtype(numpy.dtype([(name, "i8")])), kernel(lambda record: 0)
    nothing.compile((kind,))
    print(nothing.overloads[kind,].fndesc.mangled_name.partition("Record")[2])
    assert kind.mangling_args == ("Record", (kind._code,)), "numba was changed for everybody"
"""
    names = [
        subprocess.check_output([sys.executable, "-c", program, x]).split() for x in ("ab", "ba")
    ]
    assert names[0] == names[1][::-1] and names[0][0] != names[0][1]


@entry
def _bits(board, out):
    for place, bit in enumerate(each(board)):
        out[place] = bit
    return popcount(board), lsb(board)


@pytest.mark.parametrize("bits", [[], [0], [3, 4, 52], [62]])
def test_the_instructions_agree_with_their_python_forms(bits):
    board, out = sum(1 << bit for bit in bits), np.zeros(len(bits), np.int64)
    assert _bits(board, out) == (popcount(board), lsb(board)) == (len(bits), [*bits, 64][0])
    assert out.tolist() == each(board) == bits


WITHOUT_JIT = """
import sys, zlib, numpy, rummy_agents, rummy_env
stops = []
def tracer(frame, event, arg):
    if frame.f_code.co_name == "find_legal":
        stops.append(frame.f_locals["game"].player)
digest = 0
for variant, options in [
    ("american", {}), ("robbers", {"opening_points": 30}), ("robbers", {"discard_pile": True})
]:
    batch = rummy_env.BatchEnv(variant, 2, seed=2**63 - 1, **options)
    agent = rummy_agents.make("greedy", variant)
    sys.settrace(tracer)
    out = batch.reset()
    sys.settrace(None)
    for _ in range(120):
        out = batch.step(agent.act(out.observation, out.action_mask))
        digest = zlib.crc32(b"".join(part.tobytes() for part in out), digest)
    game = batch.game(0).resample_hidden(1, seed=0)
    digest = zlib.crc32(game.state().tobytes() + str(game).encode(), digest)
print(digest, len(stops))
"""


@pytest.mark.slow
def test_without_the_compiler_the_games_are_the_same_and_a_debugger_stops_in_a_rule():
    def run(switch):
        settings = os.environ | {"NUMBA_DISABLE_JIT": switch}
        command = [sys.executable, "-W", "error::RuntimeWarning", "-c", WITHOUT_JIT]
        return subprocess.check_output(command, env=settings, text=True).split()

    (compiled, no_stops), (interpreted, stops) = run("0"), run("1")
    assert compiled == interpreted
    assert (no_stops, stops) == ("0", "6")
