"""Runs Hugging Face optimum's classes on the ONNX Runtime provider, with only its name added to the code.

On the device, the classifier's logits must be within 2% of the CPU's, and the generated text must keep to
tokens that the CPU scores within 2% of its best. On the host the tokens must be the CPU's.
"""

from pathlib import Path
from typing import Any

import nnpa_sim
import numpy as np
from language_models import PROMPT

CLASSIFIER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
LEAST_OFFLOADED, MOST_ERROR, NEW_TOKENS = 0.95, 0.02, 20


def verdict(name: str, is_right: bool, model: Any, figures: str) -> bool:
    report = nnpa_sim.provider_report(model.session)
    offloaded = 1 - report["macs"]["host"] / sum(report["macs"].values())
    provider = report["provider"]
    passed = bool(is_right) and offloaded >= LEAST_OFFLOADED and not provider["outside"]
    print(
        f"{'passed' if passed else 'FAILED'}  optimum on {name}: {offloaded:.2%} offloaded, {figures}; "
        f"{provider['all_runs_s'] * 1e3:.1f} ms simulated in {provider['runs']} runs"
    )
    return passed


def check_classifier(folder: Path, sentences: list[str]) -> bool:
    from optimum.onnxruntime import ORTModelForSequenceClassification
    from transformers import AutoTokenizer

    if not (folder / "model.onnx").exists():
        ORTModelForSequenceClassification.from_pretrained(CLASSIFIER, export=True).save_pretrained(folder)
    batch = AutoTokenizer.from_pretrained(CLASSIFIER)(sentences, padding=True, return_tensors="pt")
    want = ORTModelForSequenceClassification.from_pretrained(folder)(**batch).logits.numpy()

    nnpa_sim.register_onnxruntime()
    model = ORTModelForSequenceClassification.from_pretrained(folder, provider="NnpaSimExecutionProvider")
    got = model(**batch).logits.numpy()
    model.use_io_binding = True
    is_same_when_bound = np.array_equal(model(**batch).logits.numpy(), got)
    error = np.linalg.norm(got - want) / np.linalg.norm(want)
    return verdict(CLASSIFIER, error < MOST_ERROR and is_same_when_bound, model, f"error {error:.2%}")


def check_generation(name: str, folder: Path) -> bool:
    """`folder` has the model as language_models.py exports it."""
    from optimum.onnxruntime import ORTModelForCausalLM
    from transformers import AutoTokenizer

    prompt = AutoTokenizer.from_pretrained(folder)(PROMPT, return_tensors="pt")

    def generate(model: Any) -> Any:
        return model.generate(**prompt, max_new_tokens=NEW_TOKENS, do_sample=False, pad_token_id=0)

    cpu = ORTModelForCausalLM.from_pretrained(folder)
    want = generate(cpu)

    nnpa_sim.register_onnxruntime()
    provider, on_host = "NnpaSimExecutionProvider", {"placement": "host"}
    is_same = generate(
        ORTModelForCausalLM.from_pretrained(folder, provider=provider, provider_options=on_host)
    ).equal(want)
    model = ORTModelForCausalLM.from_pretrained(folder, provider=provider)
    text = generate(model)

    start = prompt["input_ids"].shape[1]
    scores = cpu(input_ids=text, attention_mask=text.new_ones(text.shape)).logits[0, start - 1 : -1].numpy()
    chosen = scores[np.arange(len(scores)), text[0, start:]]
    shortfall = ((scores.max(1) - chosen) / np.ptp(scores, axis=1)).max()
    kind = "the same" if text.equal(want) else "other"
    figures = f"{kind} tokens on the device, at most {shortfall:.2%} below the best"
    return verdict(name, is_same and shortfall < MOST_ERROR, model, figures)
