"""Quantize two trained text models with `nnpa-sim quantize`, and judge them on sentences that it never saw.

The command gets the 32 sentences of reviews.txt, each padded to 128 tokens. The written model is then run on
the 64 of unseen_reviews.txt. A language model wrote both lists. DistilBERT must do at least half of its
multiply-adds in s8, in at most 0.9 of its fp16 time on z17, within 4% relative L2 error; MiniLM's figures are
only printed. This is not one of the default tests: it needs what hugging_face.py does, and shares its folder.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from hugging_face import HERE, REVIEWS, argument_parser, make_case

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

SENTIMENT, MINILM = "distilbert/distilbert-base-uncased-finetuned-sst-2-english", "Xenova/all-MiniLM-L6-v2"
UNSEEN = (HERE / "unseen_reviews.txt").read_text().splitlines()
TOKENS = 128
LEAST_IN_S8, MOST_TIME, MOST_ERROR = 0.5, 0.9, 0.04


def save_sentences(name: str, model: Path, sentences: list[str], folder: Path) -> Path:
    """Writes an input set for each sentence."""
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(name)
    names = [entry.name for entry in onnx.load(model, load_external_data=False).graph.input]
    folder.mkdir(parents=True, exist_ok=True)
    for number, sentence in enumerate(sentences):
        tokens = tokenizer([sentence], padding="max_length", max_length=TOKENS, return_tensors="np")
        np.savez(folder / f"{number}.npz", **{key: tokens[key] for key in names})
    return folder


def report(*command: object) -> dict[str, Any]:
    """The command's summary and progress go to standard error."""
    result = subprocess.run([*map(str, command), "--json", "-"], stdout=subprocess.PIPE, text=True)
    if result.returncode > 1:
        sys.exit(result.returncode)
    return json.loads(result.stdout)


def error_in_onnxruntime(quantized: Path, original: Path, sets: Path) -> float:
    """Its fused int8 kernels can saturate on a processor without VNNI, so the nodes run as they stand."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    inputs = [dict(np.load(path)) for path in sorted(sets.iterdir())]
    sessions = [onnxruntime.InferenceSession(model, options) for model in [quantized, original]]
    got, want = (np.stack([session.run(None, each)[0] for each in inputs]) for session in sessions)
    return float(np.linalg.norm(got - want) / np.linalg.norm(want))


def check(program: Path, name: str, folder: Path, options: list[str]) -> bool:
    case = folder / name.split("/")[1]
    if not (case / "complete").exists():
        make_case(name, case)
    original, work = case / "model.onnx", folder / f"{case.name}-int8"
    samples = save_sentences(name, original, REVIEWS, work / "samples")
    unseen = save_sentences(name, original, UNSEEN, work / "unseen")
    quantized = work / "int8.onnx"

    start = time.monotonic()
    result = report(program, "quantize", original, "--inputs", samples, "-o", quantized, *options)
    seconds = time.monotonic() - start
    if not result["written"]:
        print(f"{case.name}: nothing was written: {result['refusal']}")
        return name != SENTIMENT
    onnx.checker.check_model(quantized, full_check=True)

    judging = ["--reference", original, "--inputs", unseen, "--placement", "auto", "--top", 0]
    _, fp16, s8 = report(program, "compare", quantized, *judging)["paths"]
    share, ratio = s8["macs"]["s8"] / sum(s8["macs"].values()), s8["total_s"] / fp16["total_s"]
    passed = name != SENTIMENT or (share >= LEAST_IN_S8 and ratio <= MOST_TIME and s8["error"] <= MOST_ERROR)
    print(
        f"{'passed' if passed else 'FAILED'}  {case.name}: {share:.1%} in s8, "
        f"{s8['total_s'] * 1e3:.2f} ms against {fp16['total_s'] * 1e3:.2f} ms ({ratio:.3f} x), "
        f"error {s8['error']:.2%} on {len(UNSEEN)} unseen sentences "
        f"({error_in_onnxruntime(quantized, original, unseen):.2%} in ONNX Runtime, "
        f"{result['quantized']['error']:.2%} on those held out); quantized in {seconds:.0f} s"
    )
    return passed


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("--max-error", help="for `nnpa-sim quantize`, in place of its default")
    args = parser.parse_args()
    options = ["--max-error", args.max_error] if args.max_error else []
    results = [check(args.program, name, args.folder, options) for name in [SENTIMENT, MINILM]]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
