"""Time ONNX Runtime in fp32 with its default optimisations. Usage: MODEL THREADS RUNS DIMS_AS_JSON"""

import json
import os
import sys
import time

import numpy as np

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime


def main(model: str, threads: str, runs: str, dims: str) -> None:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(threads)
    start = time.perf_counter()
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    load_s = time.perf_counter() - start

    sizes, random = json.loads(dims), np.random.default_rng(0)
    feeds = {
        each.name: random.standard_normal([sizes.get(dim, dim) for dim in each.shape], dtype=np.float32)
        for each in session.get_inputs()
    }
    run_s = []
    for _ in range(int(runs)):
        start = time.perf_counter()
        session.run(None, feeds)
        run_s.append(time.perf_counter() - start)
    print(json.dumps({"load_s": load_s, "run_s": run_s}))


if __name__ == "__main__":
    main(*sys.argv[1:])
