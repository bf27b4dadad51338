"""Installs the build to a temporary prefix, and uses it from outside the checkout."""

import json
import os
import re
import shutil
import subprocess

import pytest
from users import CHECKOUT, DEMO, check_dense_layer, check_run_model, check_trace, run

BUILD = os.environ["NNPA_BUILD"]


@pytest.fixture
def examples(prefix, tmp_path):
    return shutil.copytree(prefix / "share/doc/nnpa-sim/docs/examples", tmp_path / "examples")


def test_find_package_builds_the_examples(prefix, examples):
    run("cmake", "-G", "Ninja", "-B", "out", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=examples)
    run("cmake", "--build", "out", "-j", "1", cwd=examples)
    check_run_model(examples / "out/run_model")
    check_dense_layer(examples / "out/dense_layer")
    assert "A B + C = 14 25 20 31" in run(examples / "out/platform")


def test_pkg_config_builds_the_examples(libraries, flags, examples):
    run(
        "cc",
        "-std=c99",
        "-Wall",
        "-Werror",
        "dense_layer.c",
        *flags("zdnn"),
        "-o",
        "dense_layer",
        cwd=examples,
    )
    run("c++", "-std=c++20", "run_model.cpp", *flags("nnpa"), "-o", "run_model", cwd=examples)
    run("c++", "-std=c++20", "platform.cpp", *flags("nnpa-systemc"), "-o", "platform", cwd=examples)
    assert "14 25 20 31" in run(examples / "platform", LD_LIBRARY_PATH=libraries)
    check_dense_layer(examples / "dense_layer", LD_LIBRARY_PATH=libraries)
    check_run_model(examples / "run_model", LD_LIBRARY_PATH=libraries)


@pytest.mark.parametrize("installed", [True, False])
def test_zdnn_paths_builds_a_program_that_finds_its_library(prefix, examples, installed):
    command = f"{prefix if installed else BUILD}/bin/nnpa-sim"
    cflags, libs = (run(command, "zdnn-paths", part).split() for part in ["--cflags", "--libs"])
    run("cc", "-c", "dense_layer.c", *cflags, cwd=examples)
    run("cc", "dense_layer.o", *libs, "-o", "dense_layer", cwd=examples)
    check_dense_layer(examples / "dense_layer")

    assert run(command, "zdnn-paths").split() == cflags + libs
    paths = json.loads(run(command, "zdnn-paths", "--json", "-"))
    assert (paths["cflags"], paths["libs"]) == (cflags, libs)
    assert os.path.isfile(paths["library"]) and os.path.isfile(f"{paths['include_dir']}/zdnn.h")


def test_the_library_analyses_as_the_command_does(prefix, libraries, flags, examples):
    run(
        "c++",
        "-std=c++20",
        "analyze_run.cpp",
        *flags("nnpa"),
        f"-Wl,-rpath,{libraries}",
        "-o",
        "analyze",
        cwd=examples,
    )
    command = prefix / "bin/nnpa-sim"
    run(command, "run", DEMO, "--trace", "earlier.vcd", "--device", "z16", cwd=examples)
    run(command, "run", DEMO, "--trace", "later.vcd", cwd=examples)
    expected = json.loads(
        run(command, "analyze", "later.vcd", "--against", "earlier.vcd", "--json", "-", cwd=examples)
    )

    *rows, change = run(examples / "analyze", DEMO, "earlier.vcd", "page.html", cwd=examples).splitlines()
    assert rows == [
        f"{row['op']}: {row['total_s'] * 1e6:.3f} us, bound by {row['bound']}"
        for row in expected["operators"]
    ]
    assert (
        change
        == f"change: {(expected['total']['total_s'] - expected['against']['total']['total_s']) * 1e6:+.3f} us"
    )
    assert '"against"' in (examples / "page.html").read_text()

    failed = subprocess.run(
        ["./analyze", DEMO, DEMO, "page.html"], cwd=examples, capture_output=True, text=True
    )
    assert failed.returncode == 2 and "neither a VCD nor a JSON trace" in failed.stderr


def test_the_analysis_installs_none_of_its_internals(prefix):
    headers = prefix / "include/nnpa/traces"
    installed = {
        path.name for folder in ["analysis", "formats", "pages"] for path in headers.glob(f"{folder}/*")
    }
    assert installed == {"trace_analysis.hpp", "trace_file.hpp"}


def test_the_command_runs(prefix, tmp_path):
    run(prefix / "bin/nnpa-sim", "run", DEMO, "--trace", "out.vcd", cwd=tmp_path)
    check_trace(tmp_path / "out.vcd")


def check_exec(command, folder):
    source = CHECKOUT / "docs/examples/s390x_add.c"
    run("s390x-linux-gnu-gcc", "-march=z16", source, "-o", folder / "add")
    assert run(command, "exec", "--", folder / "add") == "11 22 33 44\n"


def test_exec_finds_its_guest_part_through_a_link_too(prefix, tmp_path):
    (tmp_path / "link").symlink_to(prefix / "bin/nnpa-sim")
    check_exec(tmp_path / "link", tmp_path)


def test_headers_need_only_the_standard_library_and_nothing_names_the_checkout(prefix):
    for header in (prefix / "include/nnpa").rglob("*.hpp"):
        if header.parent.name != "systemc":
            assert not re.search(r"#include <(systemc|tlm|.*[./].*)>", header.read_text()), header
    for file in [*prefix.rglob("*.cmake"), *prefix.rglob("*.pc")]:
        assert str(CHECKOUT) not in file.read_text(), file


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="needs Debian's packaging tools")
def test_the_deb_has_the_products_and_names_their_dependencies(tmp_path):
    run("cpack", "-B", tmp_path, "-D", "CPACK_DEBIAN_COMPRESSION_TYPE=gzip", cwd=BUILD)
    (package,) = tmp_path.glob("*.deb")
    assert "libsystemc" in run("dpkg-deb", "--field", package, "Depends")
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    assert {"zdnn.h", "libzdnn.so.0", "libnnpa_runtime.so", "nnpa-config.cmake"} <= {
        file.name for file in (tmp_path / "root/usr").rglob("*")
    }
    assert "scratchpad" in run(tmp_path / "root/usr/bin/nnpa-sim", "device", "z16")
    check_exec(tmp_path / "root/usr/bin/nnpa-sim", tmp_path)
