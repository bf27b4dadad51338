"""`nnpa-sim generate` on the shared decoders, against ONNX Runtime with its own cache."""

import csv
import os
from pathlib import Path

import numpy as np
import pytest
from cli_support import outputs, relative_error, report
from decoders import oracle, step_inputs

MODELS = Path(os.environ.get("NNPA_SHARED_DIR", "")) / "models"
EXPORTED = ["gpt2_script_fp32", "llama_dynamo_fp32", "llama_dynamo_fp16", "llama_opset23_fp32"]
CASES = [*(f"exported/{name}" for name in EXPORTED), "real/tiny_gpt2_ort_fused"]
PROMPT, NEW = [5, 17, 99, 3, 200], 70


def oracle_steps(model, forced=None):
    """The inputs and the logits of each step. It goes on with the `forced` tokens, or else greedily."""
    session = oracle(model)
    caches = [entry.name for entry in session.get_inputs() if "past" in entry.name]
    tokens, past, cache = PROMPT, 0, {}
    for step in range(NEW):
        feed = step_inputs(session.get_inputs(), tokens, past) | cache
        logits, *present = session.run(None, feed)
        yield feed, logits[0, -1]
        past, cache = past + len(tokens), dict(zip(caches, present, strict=True))
        tokens = [forced[step] if forced else int(logits[0, -1].argmax())]


def generate(model, *options):
    return report("generate", model, "--prompt-ids", str(PROMPT), "--new-tokens", NEW, *options)["generation"]


@pytest.mark.parametrize("case", CASES)
def test_the_host_gives_onnx_runtime_s_tokens(case):
    model = MODELS / case / "model.onnx"
    assert generate(model, "--placement", "host")["tokens"] == [
        logits.argmax() for _, logits in oracle_steps(model)
    ]


@pytest.mark.parametrize("case", CASES)
def test_the_device_s_logits_are_as_close_as_those_of_run(case):
    model = MODELS / case / "model.onnx"
    with (MODELS / "tolerances.csv").open() as file:
        limit = next(float(row["device"]) for row in csv.DictReader(file) if row["case"] == case)
    tokens = generate(model, "--placement", "device", "--output-dir", "steps")["tokens"]
    steps = list(oracle_steps(model, tokens))
    errors = [
        relative_error(got, want) for got, (_, want) in zip(np.load("steps/output_0.npy"), steps, strict=True)
    ]
    assert max(errors) < limit

    # `run` gets the whole text, so that its keys and values are the device's too.
    np.savez("text.npz", **step_inputs(oracle(model).get_inputs(), PROMPT + tokens[:-1]))
    at_once = outputs(model, "--input", "text.npz", "--placement", "device")[0][0, len(PROMPT) - 1 :]
    of_run = [relative_error(got, want) for got, (_, want) in zip(at_once, steps, strict=True)]
    assert np.mean(errors) < 1.25 * np.mean(of_run)
