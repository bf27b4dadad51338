"""Runs the command in a copy of the release's files."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def files(tmp_path):
    return shutil.copytree(Path(__file__).parent / "fixtures", tmp_path / "files")


@pytest.fixture
def sim(files):
    def call(*arguments, status=0):
        command = [os.environ["NNPA_SIM"], *map(str, arguments)]
        done = subprocess.run(command, cwd=files, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done

    return call


@pytest.fixture
def new_json(sim):
    return lambda *arguments: json.loads(sim(*arguments, "--json", "-").stdout)


@pytest.fixture
def old_json(files):
    return lambda name: json.loads((files / name).read_text())
