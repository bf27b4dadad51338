"""An installation of the build, moved from where it was made."""

import os
import shlex

import pytest
from users import run


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installation")
    run("cmake", "--install", os.environ["NNPA_BUILD"], "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="session")
def libraries(prefix):
    (folder,) = {file.parents[1] for file in prefix.rglob("*.pc")}
    return folder


@pytest.fixture(scope="session")
def flags(libraries):
    def ask(package, kinds=("--cflags", "--libs")):
        return shlex.split(run("pkg-config", *kinds, package, PKG_CONFIG_PATH=libraries / "pkgconfig"))

    return ask
