"""What was written against release 0.1.0 still compiles, links and runs against the installation."""

import subprocess
from pathlib import Path

import pytest
from users import CHECKOUT, run

HERE = Path(__file__).parent
FIXTURES = CHECKOUT / "tests/release/fixtures"
HEADERS = (HERE / "released_headers.txt").read_text().split()
STANDARD_C = {"inttypes.h", "stdbool.h", "stddef.h", "stdint.h"}


def direct_includes(tree, prefix):
    """From the output of the compiler's -H: the headers of others that one of ours includes."""
    parents = []
    for line in tree.splitlines():
        dots, _, name = line.partition(" ")
        if set(dots) == {"."}:
            parents[len(dots) - 1 :] = [Path(name).resolve()]
            if [prefix in path.parents for path in parents[-2:]] == [True, False]:
                yield parents[-1]


@pytest.mark.parametrize("header", HEADERS)
def test_each_released_header_compiles_alone(prefix, flags, header):
    needs_systemc = "/systemc/" in header
    compiler = ["cc", "-xc", "-std=c99"] if header.endswith(".h") else ["c++", "-xc++", "-std=c++20"]
    include = flags("nnpa-systemc" if needs_systemc else "nnpa", ["--cflags"])
    done = subprocess.run(
        [*compiler, "-fsyntax-only", "-H", *include, "-"],
        input=f"#include <{header}>\n",
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert Path(done.stderr.splitlines()[0][2:]).resolve() == prefix.resolve() / "include" / header
    for path in direct_includes(done.stderr, prefix.resolve()):
        of_systemc = path.name in {"systemc", "tlm"} or path.parent.name == "tlm_utils"
        assert "c++" in path.parts or path.name in STANDARD_C or (needs_systemc and of_systemc), path


# Each library has a program of its own, or one could supply a symbol that the other has lost.
@pytest.mark.parametrize(
    ("source", "package"), [("released_runtime.cpp", "nnpa"), ("released_systemc.cpp", "nnpa-systemc")]
)
def test_a_program_for_the_release_links_and_runs(flags, libraries, tmp_path, source, package):
    run("c++", "-std=c++20", HERE / source, *flags(package), "-o", tmp_path / "program")
    assert "all checks passed" in run(tmp_path / "program", FIXTURES, cwd=tmp_path, LD_LIBRARY_PATH=libraries)
