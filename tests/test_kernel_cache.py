import errno
import importlib
import os
import shutil
import subprocess
import sys
from collections import namedtuple
from pathlib import Path

import numba
import numpy as np
import pytest
from numba.core.codegen import JITCPUCodegen

import seqcna
from seqcna.support import kernel_cache, kernel_places
from seqcna.support.kernel_digest import digest
from seqcna.support.kernel_places import PORTABLE, portable_levels
from seqcna.support.kernels import kernel, vector_kernel

INNER = """
import numpy as np
from seqcna.support.kernels import kernel
STEP, FACTOR, TABLE, UNUSED = 1, 10, np.array([100]), 0
@kernel
def inner(value, offset=1000):
    return value + STEP + TABLE[0] + offset
"""
OUTER = """
import inner_file
from inner_file import inner, kernel
@kernel
def outer(value):
    return inner(value) * inner_file.FACTOR
"""
RUN_OUTER = "from outer_file import outer; print(outer(0), sum(outer.stats.cache_hits.values()))"


def double(value):
    return 2 * value


def is_loaded(function=double, decorator=kernel):
    compiled = decorator(function)
    assert compiled(2) == 4
    return bool(compiled.stats.cache_hits)


@pytest.fixture
def folders(tmp_path, monkeypatch):
    monkeypatch.setattr(kernel_cache, "cache_folders", lambda: [tmp_path / "install", tmp_path / "home"])
    return tmp_path / "install", tmp_path / "home"


@pytest.fixture
def sources(tmp_path, monkeypatch):
    (folder := tmp_path / "sources").mkdir()
    (folder / "inner_file.py").write_text(INNER)
    (folder / "outer_file.py").write_text(OUTER)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    return folder


def start(code, folder, cache, **settings):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache), **settings}
    environment["PYTHONPATH"] = os.pathsep.join([str(Path(seqcna.__file__).parents[1]), str(folder)])
    return subprocess.Popen([sys.executable, "-c", code], env=environment, stdout=subprocess.PIPE, text=True)


def test_kernels_are_cached_by_signature_and_options(folders):
    assert [is_loaded(), is_loaded()] == [False, True]
    assert kernel(double)(0.25) == 0.5
    assert is_loaded()
    assert not is_loaded(decorator=vector_kernel)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("= 1, 10", "= 2, 10", (11020, False)),
        ("1, 10,", "1, 20,", (22020, False)),
        ("[100]", "[200]", (12010, False)),
        ("=1000", "=2000", (21010, False)),
        ("+ STEP", "- STEP", (10990, False)),
        ("]), 0\n", "]), 5\n# a comment\n\n", (11010, True)),
    ],
)
def test_a_change_in_another_file_counts_if_the_kernel_uses_it(
    folders, sources, monkeypatch, old, new, expected
):
    def run():
        for name in ("inner_file", "outer_file"):
            sys.modules.pop(name, None)
        outer = importlib.import_module("outer_file").outer
        return outer(0), bool(outer.stats.cache_hits)

    monkeypatch.syspath_prepend(sources)
    assert run() == (11010, False)
    (sources / "inner_file.py").write_text(INNER.replace(old, new))
    assert run() == expected
    assert len(list(folders[0].glob("outer*"))) == 1  # a stale file is replaced


def test_the_order_of_a_tuples_fields_counts():
    one, other = (numba.typeof(namedtuple("Pair", fields)(1, 2)) for fields in ("a b", "b a"))
    assert digest((one,)) != digest((other,))


def test_a_table_may_differ_by_the_last_bit_between_processors():
    table = 1.2 ** np.arange(26)
    assert digest(table) == digest(np.nextafter(table, 0)) != digest(table * (1 + 1e-11))


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: np.random.default_rng(0).bytes(len(data)),
        lambda data: data[:600] + bytes([data[600] ^ 1]) + data[601:],
    ],
    ids=["empty", "cut", "garbage", "one bit"],
)
def test_a_damaged_file_is_passed_over_and_healed(folders, damage):
    is_loaded()
    (file,) = folders[0].iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert [is_loaded(), is_loaded()] == [False, True]


def test_a_file_under_anothers_name_is_passed_over(folders):
    kernel(double)(0.5), kernel(double)(1)
    one, other = folders[0].iterdir()
    contents = one.read_bytes(), other.read_bytes()
    one.write_bytes(contents[1]), other.write_bytes(contents[0])
    assert not is_loaded()


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS, errno.EACCES])
def test_a_folder_that_takes_nothing_is_still_read(folders, monkeypatch, code):
    write = Path.write_bytes

    def refuse(path, data):
        if folders[0] in path.parents:
            write(path, data[:10])
            raise OSError(code, "refused")
        write(path, data)

    is_loaded()
    monkeypatch.setattr(Path, "write_bytes", refuse)
    assert is_loaded()
    assert kernel(double)(0.25) == 0.5
    assert [len(list(folder.iterdir())) for folder in folders] == [1, 1]


def test_kernels_work_where_no_folder_can_hold_them(folders):
    for folder in folders:
        folder.touch()
    assert [is_loaded(), is_loaded()] == [False, False]


def test_warming_reports_a_kernel_that_it_could_not_keep(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv(kernel_places.WARMING, str(tmp_path / "file" / "kernels"))
    with pytest.raises(NotADirectoryError):
        is_loaded()


def test_code_for_another_processor_is_never_loaded(folders, monkeypatch):
    def loads_on(name, features):
        monkeypatch.setattr(JITCPUCodegen, "magic_tuple", lambda self: ("triple", name, features))
        return is_loaded()

    avx2 = ",".join(f"+{name}" for name in PORTABLE["x86-64-v3"])
    assert not loads_on("newest", avx2 + ",+avx512f")
    assert not loads_on("newer", avx2 + ",-avx512f")
    assert not loads_on("x86-64-v3", "")
    assert loads_on("new", avx2)
    assert not loads_on("old", avx2.replace("+avx2", "-avx2"))
    assert portable_levels(avx2) == ["x86-64-v3", "generic"]


def test_portable_kernels_outlast_a_move_and_new_file_times(sources, tmp_path):
    cache = tmp_path / "cache"
    assert start(RUN_OUTER, sources, cache, NUMBA_CPU_NAME="generic").communicate()[0] == "11010 0\n"
    sources, cache = (shutil.move(folder, f"{folder}-moved") for folder in (sources, cache))
    for path in tmp_path.rglob("*"):
        os.utime(path, (0, 0))
    assert start(RUN_OUTER, sources, cache).communicate()[0] == "11010 1\n"


def test_jobs_that_start_at_once_share_a_cache(sources, tmp_path):
    code = (
        "from outer_file import outer; print(*(outer(kind(1)) for kind in ({})), len(outer.stats.cache_hits))"
    )
    jobs = [start(code.format(kinds), sources, tmp_path) for kinds in ("int, float", "float, int") * 2]
    assert [sorted(job.communicate()[0].split()[:2]) for job in jobs] == [["11020", "11020.0"]] * 4
    assert start(code.format("int, float"), sources, tmp_path).communicate()[0] == "11020 11020.0 2\n"


def test_a_kernel_that_needs_more_of_numba_gets_it(sources, tmp_path):
    """The secret of string hashes is a symbol that only the import of numba's compiler defines."""
    (sources / "outer_file.py").write_text(
        OUTER.replace("inner(value) * inner_file.FACTOR", "hash('ab') == hash('a')")
    )
    assert [start(RUN_OUTER, sources, tmp_path).communicate()[0] for _ in "ab"] == ["False 0\n", "False 1\n"]


def test_a_missing_home_is_no_folder(monkeypatch):
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setattr(
        os.path, "expanduser", lambda path: path
    )  # as for a user whom the image does not know
    assert all(folder.is_absolute() for folder in kernel_places.cache_folders())
