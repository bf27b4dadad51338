"""Checks `nnpa-sim generate` on trained language models, as optimum exports them.

On the host it must give ONNX Runtime's tokens. On the device, its logits must be as close to ONNX Runtime's
as those that `run` gives for the same text.
"""

import json
import os
import subprocess
from pathlib import Path

import numpy as np

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

LANGUAGE_MODELS = ["distilbert/distilgpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"]
PROMPT, NEW_TOKENS = "The mainframe scores each payment before the card leaves the reader, because", 80


def feed_for(
    session: onnxruntime.InferenceSession, tokens: list[int], past: int = 0
) -> dict[str, np.ndarray]:
    """The caches are empty."""
    total = past + len(tokens)
    rows = {"input_ids": tokens, "attention_mask": [1] * total, "position_ids": list(range(past, total))}
    return {
        entry.name: np.array([rows[entry.name]])
        if entry.name in rows
        else np.zeros((1, entry.shape[1], 0, entry.shape[3]), np.float32)
        for entry in session.get_inputs()
    }


def greedy_tokens(session: onnxruntime.InferenceSession, prompt: list[int]) -> list[int]:
    text, past = list(prompt), 0
    cache: dict[str, np.ndarray] = {}
    names = [entry.name for entry in session.get_inputs() if entry.name.startswith("past")]
    for _ in range(NEW_TOKENS):
        logits, *present = session.run(None, feed_for(session, text[past:], past) | cache)
        cache, past = dict(zip(names, present, strict=True)), len(text)
        text.append(int(logits[0, -1].argmax()))
    return text[len(prompt) :]


def check_language_model(program: Path, name: str, folder: Path) -> bool:
    from optimum.exporters.onnx import main_export
    from transformers import AutoTokenizer

    model = folder / "model.onnx"
    if not model.exists():
        main_export(name, folder, task="text-generation-with-past")
    prompt = AutoTokenizer.from_pretrained(folder)(PROMPT)["input_ids"]
    session = onnxruntime.InferenceSession(model)

    def simulate(*words: object) -> tuple[list[int], np.ndarray]:
        command = [program, words[0], model, *words[1:], "--output-dir", folder / "out", "--json", "-"]
        done = subprocess.run([str(word) for word in command], capture_output=True, check=True)
        return json.loads(done.stdout).get("generation", {}).get("tokens"), np.load(
            folder / "out/output_0.npy"
        )

    generate = ["generate", "--prompt-ids", prompt, "--new-tokens", NEW_TOKENS, "--placement"]
    is_same = simulate(*generate, "host")[0] == greedy_tokens(session, prompt)
    tokens, stepwise = simulate(*generate, "device")
    whole_text = feed_for(session, prompt + tokens[:-1])
    np.savez(folder / "text.npz", allow_pickle=False, **whole_text)
    at_once = simulate("run", "--input", folder / "text.npz", "--placement", "device")[1][0, -NEW_TOKENS:]
    want = session.run(["logits"], whole_text)[0][0, -NEW_TOKENS:]
    of_generate, of_run = (
        np.linalg.norm(got - want, axis=1) / np.linalg.norm(want, axis=1) for got in (stepwise, at_once)
    )

    passed = is_same and of_generate.mean() < 1.25 * of_run.mean()
    print(
        f"{'passed' if passed else 'FAILED'}  {name}: "
        f"{'the same' if is_same else 'other'} tokens on the host; "
        f"on the device a step's error is {of_generate.mean():.2%}, at most {of_generate.max():.2%}; "
        f"run's is {of_run.mean():.2%}, at most {of_run.max():.2%}"
    )
    return bool(passed)
