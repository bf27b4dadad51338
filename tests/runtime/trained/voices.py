"""Two text-to-speech models, as they are published, for hugging_face.py.

Each must do at least 90% of its multiply-adds on the accelerator. A waveform's L2 error says little, since the
least change of pitch shifts every later sample. So the sound from the accelerator is compared with ONNX
Runtime's by its average spectrum, and its length must be within 5%. piper's host path must also match sample by
sample. Kokoro's cannot: ONNX Runtime's own changes by a third with its optimisation level, because the model
takes the sine of angles of thousands of radians, and then the phase of bins that are nearly zero.
"""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

LEAST_OFFLOADED, MOST_LENGTH_CHANGE, MOST_SPECTRUM_ERROR, MOST_HOST_ERROR = 0.9, 0.05, 0.25, 1e-3


@dataclass(frozen=True)
class Voice:
    file: str
    inputs: dict[str, np.ndarray]
    is_reproducible: bool


def voices() -> dict[str, Voice]:
    rng = np.random.default_rng(0)
    # piper's phonemes have a blank between them, and a mark at each end.
    phonemes = np.zeros((1, 81), np.int64)
    phonemes[0, 1::2], phonemes[0, 0], phonemes[0, -1] = rng.integers(14, 60, 40), 1, 2
    without_noise = np.array([0, 1, 0], np.float32)
    tokens = np.pad(rng.integers(43, 70, 30), 1)[None]
    made_up_style = rng.normal(0, 0.1, (1, 256)).astype(np.float32)
    return {
        "rhasspy/piper-voices": Voice(
            "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
            {"input": phonemes, "input_lengths": np.array([81]), "scales": without_noise},
            is_reproducible=True,
        ),
        "onnx-community/Kokoro-82M-v1.0-ONNX": Voice(
            "onnx/model.onnx",
            {"input_ids": tokens, "style": made_up_style, "speed": np.ones(1, np.float32)},
            is_reproducible=False,
        ),
    }


VOICES = voices()


def relative_error(got: np.ndarray, want: np.ndarray) -> float:
    return float(np.linalg.norm(got - want) / np.linalg.norm(want)) if got.shape == want.shape else np.inf


def average_spectrum(sound: np.ndarray) -> np.ndarray:
    frames = np.lib.stride_tricks.sliding_window_view(sound, 512)[::128] * np.hanning(512)
    return np.abs(np.fft.rfft(frames)).mean(axis=0)


def speak(program: Path, model: str, folder: Path, placement: str) -> tuple[np.ndarray, dict[str, Any]]:
    options = [
        "--input",
        folder / "inputs.npz",
        "--output-dir",
        folder,
        "--placement",
        placement,
        "--json",
        "-",
    ]
    done = subprocess.run([program, "run", model, *map(str, options)], capture_output=True, check=True)
    return np.load(folder / "output_0.npy").ravel(), json.loads(done.stdout)


def check_voice(program: Path, name: str, folder: Path) -> bool:
    from huggingface_hub import hf_hub_download

    voice = VOICES[name]
    model = hf_hub_download(name, voice.file)
    folder.mkdir(parents=True, exist_ok=True)
    np.savez(folder / "inputs.npz", **voice.inputs)
    want = onnxruntime.InferenceSession(model).run(None, voice.inputs)[0].ravel()

    sound, report = speak(program, model, folder, "auto")
    offloaded = 1 - report["macs"]["host"] / sum(report["macs"].values())
    length = len(sound) / len(want) - 1
    spectrum = relative_error(average_spectrum(sound), average_spectrum(want))
    passed = (
        offloaded >= LEAST_OFFLOADED and abs(length) <= MOST_LENGTH_CHANGE and spectrum <= MOST_SPECTRUM_ERROR
    )
    figures = f"{offloaded:.2%} offloaded, length {length:+.1%}, error of the spectrum {spectrum:.2%}"
    if voice.is_reproducible:
        on_host = relative_error(speak(program, model, folder, "host")[0], want)
        passed &= on_host <= MOST_HOST_ERROR
        figures += f", error on the host {on_host:.1e}"
    print(f"{'passed' if passed else 'FAILED'}  {folder.name}: {figures}")
    return passed
