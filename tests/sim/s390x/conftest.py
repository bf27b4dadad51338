"""Cross-compiled programs, and a way to run them that checks that nothing is left behind."""

import functools
import os
import resource
import subprocess
import tempfile
from pathlib import Path

import pytest

SOURCES = Path(__file__).parent / "programs"
LINKAGES = {
    "dynamic": [],
    "fixed": ["-no-pie"],
    "static": ["-static", "-DSTATIC"],
    "bare": ["-fPIE", "-static-pie", "-nostdlib"],
    "library": ["-fPIC", "-shared"],
}

resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")

    @functools.cache
    def build(name, linkage="dynamic", *more):
        path = folder / (f"lib{name}.so" if linkage == "library" else f"{name}-{linkage}{len(more) or ''}")
        options = ["-march=z16", "-O1", "-Wall", "-Werror", "-pthread", f"-L{folder}", *LINKAGES[linkage]]
        subprocess.run(
            ["s390x-linux-gnu-gcc", *options, SOURCES / f"{name}.c", *more, "-o", path], check=True
        )
        return path

    return build


class Exec:
    def __init__(self, temporary):
        self.command = [os.environ["NNPA_SIM"], "exec"]
        self.temporary = temporary
        self.environment = {"PATH": os.environ["PATH"], "TMPDIR": str(temporary)}

    def start(self, *words, env=(), **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([*self.command, *words], env=self.environment | dict(env), **pipes | options)

    def __call__(self, *words, status=0, feed=None, **options):
        """Returns standard output and standard error."""
        with self.start(*words, **options) as process:
            try:
                output, errors = process.communicate(feed, timeout=120)
            finally:
                process.kill()
        assert process.returncode == status, (output[-500:], errors)
        return output, errors


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # pytest's own folders are too long a path for a socket.
    with tempfile.TemporaryDirectory(dir="/tmp") as temporary:
        yield Exec(Path(temporary))
        assert os.listdir(temporary) == []


@pytest.fixture(params=["dynamic", "static"])
def linkage(request):
    return request.param
