"""Running commands as a user of the project would."""

import os
import re
import subprocess
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
DEMO = CHECKOUT / "docs/examples/demo.onnx"


def run(*command: object, cwd: Path | None = None, **variables: object) -> str:
    environment = {**os.environ, **{name: str(value) for name, value in variables.items()}}
    result = subprocess.run(
        [str(word) for word in command], cwd=cwd, env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def check_trace(path: Path) -> None:
    assert "matmul" in path.read_text().lower()


def check_run_model(program: Path, **variables: object) -> None:
    trace = program.with_suffix(".vcd")
    lines = re.findall(r"(z1[67]): ([0-9.]+) us", run(program, DEMO, trace, cwd=program.parent, **variables))
    assert [device for device, microseconds in lines if float(microseconds) > 0] == ["z16", "z17"]
    check_trace(trace)


def check_dense_layer(program: Path, **variables: object) -> None:
    assert run(program, cwd=program.parent, **variables).startswith("y = [0 2.25; 3.5 2.25]\n")
