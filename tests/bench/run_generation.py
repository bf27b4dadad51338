"""Time each token that a decoder generates in ONNX Runtime. Usage: MODEL THREADS PROMPT_TOKENS NEW_TOKENS"""

import json
import sys
import time

import numpy as np
from run_onnx_runtime import load


def main(model: str, threads: str, prompt_tokens: str, new_tokens: str) -> None:
    session, load_s = load(model, int(threads))
    inputs = {each.name: each.shape for each in session.get_inputs()}
    outputs = [each.name for each in session.get_outputs()]
    cache = {
        name: np.zeros((1, shape[1], 0, shape[3]), np.float32)
        for name, shape in inputs.items()
        if name.startswith("past_key_values")
    }
    tokens, past, run_s = np.arange(int(prompt_tokens))[None], 0, []
    for _ in range(int(new_tokens)):
        start, total = time.perf_counter(), past + tokens.size
        step = {
            "input_ids": tokens,
            "attention_mask": np.ones((1, total), np.int64),
            "position_ids": np.arange(past, total)[None],
        }
        feeds = cache | {name: array for name, array in step.items() if name in inputs}
        results = dict(zip(outputs, session.run(None, feeds), strict=True))
        cache = {name: results[name.replace("past_key_values", "present")] for name in cache}
        tokens, past = results["logits"][:, -1:].argmax(-1), total
        run_s.append(time.perf_counter() - start)
    print(json.dumps({"load_s": load_s, "run_s": run_s}))


if __name__ == "__main__":
    main(*sys.argv[1:])
