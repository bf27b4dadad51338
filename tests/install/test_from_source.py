"""Builds the committed tree afresh, in each way that a user can. `./dev ship` runs this.

Each build gets the flags and the relative paths of `./dev build`, so that ccache already has its objects.
"""

import os
import sys

import pytest
from users import CHECKOUT, DEMO, check_dense_layer, check_run_model, check_trace, run

WERROR = f"-DNNPA_WERROR={os.environ.get('CI', 'OFF')}"

PYTHON_USER = """import sys, nnpa_sim, numpy
session = nnpa_sim.InferenceSession(sys.argv[1])
(x,) = session.get_inputs()
feed = {x.name: numpy.ones([n if isinstance(n, int) else 1 for n in x.shape], "float32")}
assert numpy.isfinite(session.run(None, feed, trace="module.vcd")[0]).all()
assert session.report()["simulated"]["total_s"] > 0
"""

CMAKE_USER = """cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES C CXX)
include(FetchContent)
FetchContent_Declare(nnpa SOURCE_DIR "{source}" BINARY_DIR "{source}/build")
block(SCOPE_FOR VARIABLES)
  set(CMAKE_CXX_COMPILER_LAUNCHER env -C "{source}/build" ccache)
  FetchContent_MakeAvailable(nnpa)
endblock()
add_executable(run_model "{source}/docs/examples/run_model.cpp")
target_link_libraries(run_model PRIVATE nnpa::runtime)
add_executable(dense_layer "{source}/docs/examples/dense_layer.c")
target_link_libraries(dense_layer PRIVATE nnpa::zdnn)
"""


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_pip_gives_the_command_and_the_module(route, tmp_path):
    def pip(*arguments):
        run(
            tmp_path / "venv/bin/pip",
            *arguments,
            cwd=tmp_path,
            TMPDIR=tmp_path,
            CCACHE_BASEDIR=tmp_path,
            SKBUILD_BUILD_DIR="build",
            CXX=os.environ.get("CXX", "c++"),
            CMAKE_ARGS=f"{WERROR} -DCMAKE_CXX_COMPILER_LAUNCHER=ccache",
        )

    run(sys.executable, "-m", "venv", tmp_path / "venv")
    if route == "wheel":
        run("git", "clone", CHECKOUT, tmp_path / "source")
        pip("wheel", "--no-deps", "./source")
        (tmp_path / "source").rename(tmp_path / "gone")
        pip("install", *tmp_path.glob("*.whl"))
    else:
        pip("install", f"git+{CHECKOUT.as_uri()}@{run('git', 'rev-parse', 'HEAD', cwd=CHECKOUT).strip()}")

    run(tmp_path / "venv/bin/nnpa-sim", "run", DEMO, "--trace", "command.vcd", cwd=tmp_path)
    run(tmp_path / "venv/bin/python", "-c", PYTHON_USER, DEMO, cwd=tmp_path)
    check_trace(tmp_path / "command.vcd")
    check_trace(tmp_path / "module.vcd")
    assert {"py.typed", "_native.pyi"} <= {
        file.name for file in tmp_path.glob("venv/lib/*/site-packages/nnpa_sim/*")
    }


def test_fetch_content_adds_it_as_a_subdirectory(tmp_path):
    run("git", "clone", CHECKOUT, tmp_path / "nnpa")
    project = tmp_path / "user"
    project.mkdir()
    (project / "CMakeLists.txt").write_text(CMAKE_USER.format(source=tmp_path / "nnpa"))
    run("cmake", "-G", "Ninja", "-B", "out", "-DCMAKE_BUILD_TYPE=Release", WERROR, cwd=project)
    run(
        "cmake",
        "--build",
        "out",
        "--target",
        "run_model",
        "dense_layer",
        cwd=project,
        CCACHE_BASEDIR=tmp_path,
    )
    check_run_model(project / "out/run_model")
    check_dense_layer(project / "out/dense_layer")
