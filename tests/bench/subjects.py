"""Run the programs under measurement, each in a process of its own.

This process imports nothing large, since idle threads would compete.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

HERE = Path(__file__).resolve().parent
T = TypeVar("T")
# The first pattern that is found in a model's name gives the script that writes it.
MAKERS = {
    "^chain": "make_chain.py",
    "^(dynamic|many|llama)": "make_probes.py",
    "_int8$": "make_int8.py",
    "": "make_full_size.py",
}


class BenchError(Exception):
    """Something could not be measured."""


@dataclass(frozen=True)
class Workload:
    model: str
    dims: dict[str, int] = field(default_factory=lambda: {"batch": 1})
    warm_runs: int = 8


@dataclass(frozen=True)
class Process:
    output: str
    seconds: float
    peak_bytes: int


@dataclass(frozen=True)
class Inferences:
    load_s: float
    run_s: list[float]
    process: Process


def run(command: Sequence[object], **environment: str) -> Process:
    words = [str(word) for word in command]
    with (
        tempfile.TemporaryFile("w+") as output,
        tempfile.TemporaryFile("w+") as errors,
        tempfile.NamedTemporaryFile("w+") as peak,
    ):
        # A child's peak memory counts its parent's, so the parent has to be as small as GNU time is.
        timed = ["time", "--format=%M", f"--output={peak.name}", *words]
        start = time.perf_counter()
        try:
            child = subprocess.run(
                timed, check=False, stdout=output, stderr=errors, env=os.environ | environment
            )
        except OSError as error:
            raise BenchError(str(error)) from error
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if child.returncode:
            raise BenchError(
                f"{' '.join(words)} ended with status {child.returncode}: {errors.read().strip()}"
            )
        return Process(output.read(), seconds, int(peak.read()) * 1024)


def wall_times(process: Process) -> Inferences:
    wall = json.loads(process.output)["wall"]
    return Inferences(wall["load_s"], wall["run_s"], process)


@dataclass(frozen=True)
class Bench:
    build: Path
    models: Path
    rounds: int
    threads: list[int]

    @property
    def program(self) -> Path:
        return self.build / "bin" / "nnpa-sim"

    def model_file(self, name: str) -> Path:
        """Make the model if the folder lacks it."""
        path = self.models / f"{name}.onnx"
        if path.exists():
            return path
        script = next(script for pattern, script in MAKERS.items() if re.search(pattern, name))
        maker = HERE.parent / "models" / script
        # An interrupted run must not leave half a model under the final name.
        self.models.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.models) as folder:
            run([sys.executable, maker, folder, name])
            (Path(folder) / path.name).rename(path)
        return path

    def simulator(self, work: Workload, threads: int, *options: object) -> Inferences:
        """`nnpa-sim run`, on the device unless the options place the nodes."""
        command: list[object] = [self.program, "run", self.model_file(work.model), "--json", "-", *options]
        command += ["--threads", threads, "--repeat", work.warm_runs + 1]
        command += [] if "--placement" in options else ["--placement", "device"]
        command += [f"--dim={name}={size}" for name, size in work.dims.items()]
        return wall_times(run(command))

    def onnx_runtime(self, work: Workload, threads: int) -> Inferences:
        arguments = [self.model_file(work.model), threads, work.warm_runs + 1, json.dumps(work.dims)]
        process = self.python("run_onnx_runtime.py", *arguments)
        return Inferences(**json.loads(process.output), process=process)

    def simulator_tokens(self, work: Workload, threads: int) -> Inferences:
        """`nnpa-sim generate`. The prompt is the first run, and each later token is a warm one."""
        command: list[object] = [self.program, "generate", self.model_file(work.model), "--json", "-"]
        command += ["--prompt-tokens", work.dims["prompt"], "--new-tokens", work.warm_runs + 1]
        return wall_times(run([*command, "--threads", threads]))

    def onnx_runtime_tokens(self, work: Workload, threads: int) -> Inferences:
        arguments = [self.model_file(work.model), threads, work.dims["prompt"], work.warm_runs + 1]
        process = self.python("run_generation.py", *arguments)
        return Inferences(**json.loads(process.output), process=process)

    def operator_seconds(self, threads: int) -> dict[str, list[float]]:
        """For each host operator, our time and ONNX Runtime's."""
        return json.loads(self.python("run_operators.py", self.program, threads, self.rounds).output)

    def tiny_call_seconds(self) -> dict[str, float]:
        return json.loads(run([self.build / "tests" / "tiny_calls"]).output)

    def python(self, script: str, *arguments: object, **environment: str) -> Process:
        return run([sys.executable, HERE / script, *arguments], OPENBLAS_NUM_THREADS="1", **environment)

    def matmul_rates(self) -> dict[str, Any]:
        library = self.build / "lib" / "libzdnn.so"
        return json.loads(
            self.python("run_matmuls.py", library, 8 * self.rounds, NNPA_SIM_THREADS="1").output
        )

    def s390x_seconds(self) -> dict[str, float]:
        """The median times of instructions under `nnpa-sim exec`, as the program sees them."""
        with tempfile.TemporaryDirectory() as folder:
            guest = Path(folder) / "instructions"
            run(["s390x-linux-gnu-gcc", "-O2", "-march=z16", HERE / "s390x_instructions.c", "-o", guest])
            return json.loads(run([self.program, "exec", "--threads", 1, "--", guest]).output)

    def alternate(self, *sides: Callable[[], T]) -> list[list[T]]:
        """Give the sides turns, and return each one's results."""
        turns = [[side() for side in sides] for _ in range(self.rounds)]
        return [list(results) for results in zip(*turns, strict=True)]
