"""Run the programs under measurement, each in a process of its own.

This process imports nothing large, since idle threads would compete.
"""

import json
import os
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
        makers = {"chain": "make_chain.py", "dynamic": "make_probes.py", "many": "make_probes.py"}
        maker = HERE.parent / "models" / makers.get(name.partition("_")[0], "make_full_size.py")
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
        process = run(command)
        wall = json.loads(process.output)["wall"]
        return Inferences(wall["load_s"], wall["run_s"], process)

    def onnx_runtime(self, work: Workload, threads: int) -> Inferences:
        arguments = [self.model_file(work.model), threads, work.warm_runs + 1, json.dumps(work.dims)]
        process = run([sys.executable, HERE / "run_onnx_runtime.py", *arguments], OPENBLAS_NUM_THREADS="1")
        return Inferences(**json.loads(process.output), process=process)

    def matmul_rates(self) -> dict[str, Any]:
        command = [
            sys.executable,
            HERE / "run_matmuls.py",
            self.build / "lib" / "libzdnn.so",
            8 * self.rounds,
        ]
        return json.loads(run(command, OPENBLAS_NUM_THREADS="1", NNPA_SIM_THREADS="1").output)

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
