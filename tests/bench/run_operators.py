"""Time the operators of large_operators.py on both sides in turn. Usage: NNPA_SIM THREADS ROUNDS [PATTERN]"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import numpy as np
import run_onnx_runtime
from large_operators import CASES

WARM_UP_RUNS, RUNS = 2, 7


def in_simulator(program: str, model: Path, inputs: Path, threads: str) -> list[float]:
    options = ["--placement", "host", "--threads", threads, "--repeat", str(RUNS), "--json", "-"]
    command = [program, "run", str(model), "--input", str(inputs), *options]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["wall"]["run_s"]


def main(program: str, threads: str, rounds: str, pattern: str = "") -> None:
    seconds = {}
    with tempfile.TemporaryDirectory() as folder:
        model, inputs = Path(folder) / "model.onnx", Path(folder) / "inputs.npz"
        for case in (case for case in CASES if re.search(pattern, case.name)):
            proto, feeds = case.build()
            model.write_bytes(proto.SerializeToString())
            np.savez(inputs, **feeds)
            ours, theirs = [], []
            for _ in range(int(rounds)):
                ours += in_simulator(program, model, inputs, threads)[WARM_UP_RUNS:]
                session, _ = run_onnx_runtime.load(str(model), int(threads))
                theirs += run_onnx_runtime.time_runs(session, feeds, RUNS)[WARM_UP_RUNS:]
                del session  # Its idle threads would spin during our turn.
            seconds[case.name] = [median(ours), median(theirs)]
    print(json.dumps(seconds))


if __name__ == "__main__":
    main(*sys.argv[1:])
