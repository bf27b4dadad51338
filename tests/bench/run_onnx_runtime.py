"""Time ONNX Runtime with its default optimisations. Usage: MODEL THREADS RUNS DIMS_AS_JSON"""

import json
import os
import sys
import time
import timeit

import numpy as np

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime


def load(model: str, threads: int) -> tuple[onnxruntime.InferenceSession, float]:
    """A session, and the seconds that it took to create."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    start = time.perf_counter()
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    return session, time.perf_counter() - start


def time_runs(session: onnxruntime.InferenceSession, feeds: dict[str, np.ndarray], runs: int) -> list[float]:
    return timeit.repeat(lambda: session.run(None, feeds), number=1, repeat=runs)


def main(model: str, threads: str, runs: str, dims: str) -> None:
    session, load_s = load(model, int(threads))
    sizes, random = json.loads(dims), np.random.default_rng(0)
    feeds = {
        each.name: random.standard_normal([sizes.get(dim, dim) for dim in each.shape], dtype=np.float32)
        for each in session.get_inputs()
    }
    print(json.dumps({"load_s": load_s, "run_s": time_runs(session, feeds, int(runs))}))


if __name__ == "__main__":
    main(*sys.argv[1:])
