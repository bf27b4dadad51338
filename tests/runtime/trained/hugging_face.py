"""Export trained models from Hugging Face as a user would, and check them against ONNX Runtime.

Each must do at least 95% of its multiply-adds on the accelerator, within 2% relative L2 error; voices.py,
language_models.py and optimum_provider.py say how theirs are judged. This is not one of the default tests: it
downloads about 1.5 GB, and needs `./dev build all` and

    pip install torch timm 'transformers==4.57.*' 'huggingface_hub<1' onnx onnxscript onnxruntime optimum-onnx

Without the two bounds, which are optimum's, pip searches for a very long time.

The folder keeps the exported models and their input sets, for later runs and for `nnpa-sim compare`.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from language_models import LANGUAGE_MODELS, check_language_model
from voices import VOICES, check_voice

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[2] / "build"
LEAST_OFFLOADED, MOST_ERROR = 0.95, 0.02
REVIEWS = (HERE / "reviews.txt").read_text().splitlines()
BATCH = 8

Inputs = dict[str, np.ndarray]


def tokenized(name: str, batches: list[list[str]]) -> list[Inputs]:
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(name)
    return [dict(tokenizer(batch, padding=len(batch) > 1, return_tensors="np")) for batch in batches]


def review_batches(name: str) -> list[Inputs]:
    return tokenized(name, [REVIEWS[i : i + BATCH] for i in range(0, len(REVIEWS), BATCH)])


def export_text_model(model: Any, example: Inputs, path: Path) -> None:
    import torch

    class Logits(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
            return self.model(input_ids=input_ids, attention_mask=attention_mask).logits

    arguments = tuple(torch.from_numpy(example[name]) for name in ["input_ids", "attention_mask"])
    axes = {0: "batch", 1: "tokens"} if len(example["input_ids"]) > 1 else {1: "tokens"}
    torch.onnx.export(
        Logits().eval(), arguments, path, output_names=["logits"], dynamic_shapes=(axes, axes), verbose=False
    )


def minilm(name: str, path: Path) -> list[Inputs]:
    from huggingface_hub import hf_hub_download

    path.unlink(missing_ok=True)
    path.symlink_to(hf_hub_download(name, "onnx/model.onnx"))
    return review_batches(name)


def resnet(name: str, path: Path) -> list[Inputs]:
    import timm
    import torch

    # Noise with a photograph's spectrum, at the scale of normalised pixels.
    noise = np.random.default_rng(0).normal(size=(1, 3, 224, 224))
    frequency = np.hypot(*np.meshgrid(np.fft.fftfreq(224), np.fft.fftfreq(224)))
    image = np.fft.ifft2(np.fft.fft2(noise) / np.maximum(frequency, 1 / 224)).real
    image = (image / image.std()).astype(np.float32)
    model = timm.create_model(f"hf-hub:{name}", pretrained=True).eval()
    torch.onnx.export(
        model, (torch.from_numpy(image),), path, input_names=["image"], output_names=["logits"], verbose=False
    )
    return [{"image": image}]


def sentiment(name: str, path: Path) -> list[Inputs]:
    from transformers import AutoModelForSequenceClassification

    sets = review_batches(name)
    export_text_model(AutoModelForSequenceClassification.from_pretrained(name), sets[0], path)
    return sets


def gpt2(name: str, path: Path) -> list[Inputs]:
    from transformers import AutoModelForCausalLM

    sets = tokenized(name, [[" ".join(REVIEWS[:5])]])
    export_text_model(AutoModelForCausalLM.from_pretrained(name, use_cache=False), sets[0], path)
    return sets


MODELS: dict[str, Callable[[str, Path], list[Inputs]]] = {
    "Xenova/all-MiniLM-L6-v2": minilm,
    "timm/resnet50.a1_in1k": resnet,
    "distilbert/distilbert-base-uncased-finetuned-sst-2-english": sentiment,
    "distilbert/distilgpt2": gpt2,
}


def make_case(name: str, folder: Path) -> None:
    """Writes the model, and ONNX Runtime's outputs for its inputs, in the layout that `verify` reads."""
    folder.mkdir(parents=True, exist_ok=True)
    sets = MODELS[name](name, folder / "model.onnx")
    session = onnxruntime.InferenceSession(folder / "model.onnx")
    for number, available in enumerate(sets):
        inputs = {entry.name: available[entry.name] for entry in session.get_inputs()}
        data = folder / f"test_data_set_{number}"
        data.mkdir(exist_ok=True)
        for kind, arrays in [("input", inputs.values()), ("output", session.run(None, inputs))]:
            for k, array in enumerate(arrays):
                np.save(data / f"{kind}_{k}.npy", array)
    (folder / "complete").touch()


def check(program: Path, folder: Path) -> bool:
    command = [program, "verify", folder, "--placement", "device", "--max-error", MOST_ERROR, "--json", "-"]
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    case = json.loads(result.stdout)["cases"][0] if result.stdout else {}
    if case.get("error") is None:
        print(f"FAILED  {folder.name}\n{result.stderr}")
        return False
    offloaded = 1 - case["macs"]["host"] / sum(case["macs"].values())
    passed = case["outcome"] == "passed" and offloaded >= LEAST_OFFLOADED
    verdict = "passed" if passed else "FAILED"
    print(f"{verdict}  {folder.name}: {offloaded:.2%} offloaded, error {case['error']:.2%}")
    return passed


def argument_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--folder", type=Path, default=BUILD / "trained")
    parser.add_argument("--program", type=Path, default=BUILD / "bin/nnpa-sim")
    return parser


def main() -> int:
    args = argument_parser(__doc__).parse_args()
    folders = {name: args.folder / name.split("/")[1] for name in MODELS}
    for name, folder in folders.items():
        if not (folder / "complete").exists():
            make_case(name, folder)
    failures = [folder for folder in folders.values() if not check(args.program, folder)]
    voices = [check_voice(args.program, name, args.folder / name.split("/")[1]) for name in VOICES]
    decoders = [
        check_language_model(args.program, name, args.folder / f"{name.split('/')[1]}-with-past")
        for name in LANGUAGE_MODELS
    ]
    sys.path.append(str(BUILD / "python"))
    from optimum_provider import check_classifier, check_generation

    in_optimum = [check_classifier(args.folder / "optimum-classifier", REVIEWS[:BATCH])] + [
        check_generation(name, args.folder / f"{name.split('/')[1]}-with-past") for name in LANGUAGE_MODELS
    ]
    return 0 if not failures and all(voices + decoders + in_optimum) else 1


if __name__ == "__main__":
    sys.exit(main())
