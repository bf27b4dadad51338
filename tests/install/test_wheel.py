"""The wheel in build/dist, installed in a new environment. `./dev test-wheel` builds it and runs this."""

import os
import re
import sys
import zipfile

import pytest
from users import CHECKOUT, run
from wheel_user import check_models, check_zdnn

# The manylinux standard lets a wheel count on these.
ON_EVERY_SYSTEM = re.compile(r"(ld-linux.*|lib(c|m|z|dl|pthread|gcc_s|stdc\+\+))\.so.*")


@pytest.fixture(scope="module")
def wheel():
    (path,) = CHECKOUT.glob("build/dist/*manylinux*.whl")
    return path


@pytest.fixture(scope="module")
def environment(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", folder)
    run(
        folder / "bin/pip",
        "install",
        "--constraint",
        CHECKOUT / "tests/requirements.txt",
        f"{wheel}[onnxruntime]",
    )
    return folder


@pytest.fixture
def shell(environment, tmp_path):
    path = f"{environment}/bin:{os.defpath}"
    return lambda command: run("sh", "-c", command, cwd=tmp_path, PATH=path, PYTHONPATH="")


def test_the_command_the_module_and_the_provider(shell, tmp_path):
    check_models(shell, tmp_path)


def test_a_zdnn_program(shell, tmp_path):
    check_zdnn(shell, tmp_path)


@pytest.mark.parametrize("suffix", ["", ".0"])
def test_zdnn_loads_under_both_its_names_without_protobuf(shell, suffix):
    library = shell('python -c "import nnpa_sim; print(nnpa_sim.zdnn_paths().library)"').strip() + suffix
    maps = shell(
        f"""python -c "import ctypes; assert ctypes.CDLL('{library}').zdnn_is_nnpa_installed() & 255
print(open('/proc/self/maps').read())" """
    )
    assert "libsystemc" in maps
    assert "protobuf" not in maps


def test_an_s390x_program(shell):
    shell(f"s390x-linux-gnu-gcc -march=z16 {CHECKOUT}/docs/examples/s390x_add.c -o add")
    assert '"instructions": 1,' in shell(
        "nnpa-sim exec --json report.json -- ./add >/dev/null; cat report.json"
    )


def test_it_needs_no_library_that_it_lacks(environment):
    (packages,) = environment.glob("lib/*/site-packages")
    for file in [*packages.glob("nnpa_sim/**/*.so"), packages / "nnpa_sim/bin/nnpa-sim"]:
        for name, place in re.findall(r"(\S+) => (.+)", run("ldd", file)):
            assert place.startswith(str(packages)) or ON_EVERY_SYSTEM.fullmatch(name), (file, name)


def test_each_layer_is_there_once(wheel):
    with zipfile.ZipFile(wheel) as archive:
        files = {
            name: archive.read(name) for name in archive.namelist() if not name.endswith((".py", ".txt"))
        }
    for text in [
        b"is already an input or an output of this command",
        b"unknown provider option",
        b"there is no report until a run has succeeded",
        b"the graph has no outputs",
        b"cannot tell the format of trace",
        b"[function.add]",
        b"ZDNN_STATUS_DIAG",
    ]:
        assert len([name for name, contents in files.items() if text in contents]) == 1, text


def test_each_bundled_library_has_its_licence(wheel):
    with zipfile.ZipFile(wheel) as archive:
        (index,) = (name for name in archive.namelist() if name.endswith("third-party/README.txt"))
        notices = dict(re.findall(r"^(lib\S+): (\S+),", archive.read(index).decode(), re.MULTILINE))
        bundled = {
            name.partition("/")[2] for name in archive.namelist() if name.startswith("nnpa_sim.libs/lib")
        }
        assert bundled == notices.keys()
        assert any(name.startswith("libsystemc") for name in bundled)
        for name in [*notices.values(), "onnxruntime.txt", "LGPL-2.1", "LGPL-3", "Apache-2.0"]:
            assert b"copyright" in archive.read(index.replace("README.txt", name)).lower(), name
