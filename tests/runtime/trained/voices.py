"""Two text-to-speech models, as they are published, for hugging_face.py.

The host path must match ONNX Runtime sample by sample. The default placement must do at least 90% of the
multiply-adds on the accelerator. Its waveform's L2 error says little, since the least change of pitch
shifts every later sample, so it is judged by its length and its average spectrum.

Kokoro takes the phase of STFT bins that are nearly zero, so rounding changes its waveform wholly: ONNX
Runtime's own moves by a third with its optimisation level. ONNX Runtime is therefore given our host path's
spectrum.
"""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

LEAST_OFFLOADED, MOST_LENGTH_CHANGE, MOST_SPECTRUM_ERROR, MOST_HOST_ERROR = 0.9, 0.05, 0.25, 1e-3


@dataclass(frozen=True)
class Voice:
    file: str
    inputs: dict[str, np.ndarray]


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
        ),
        "onnx-community/Kokoro-82M-v1.0-ONNX": Voice(
            "onnx/model.onnx",
            {"input_ids": tokens, "style": made_up_style, "speed": np.ones(1, np.float32)},
        ),
    }


VOICES = voices()


def relative_error(got: np.ndarray, want: np.ndarray) -> float:
    return float(np.linalg.norm(got - want) / np.linalg.norm(want)) if got.shape == want.shape else np.inf


def average_spectrum(sound: np.ndarray) -> np.ndarray:
    frames = np.lib.stride_tricks.sliding_window_view(sound, 512)[::128] * np.hanning(512)
    return np.abs(np.fft.rfft(frames)).mean(axis=0)


def run(program: Path, model: Path, folder: Path, placement: str) -> tuple[list[np.ndarray], dict[str, Any]]:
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
    report = json.loads(done.stdout)
    return [np.load(folder / f"output_{k}.npy") for k in range(len(report["outputs"]))], report


def reference_sound(program: Path, path: Path, folder: Path, inputs: dict[str, np.ndarray]) -> np.ndarray:
    model = onnx.load(path)
    for node in [node for node in model.graph.node if node.op_type == "STFT"]:
        spectrum = onnx.helper.make_tensor_value_info(node.output[0], onnx.TensorProto.FLOAT, None)
        model.graph.output.append(spectrum)
        onnx.save(model, folder / "with_spectrum.onnx")
        inputs = inputs | {spectrum.name: run(program, folder / "with_spectrum.onnx", folder, "host")[0][-1]}
        model.graph.input.append(model.graph.output.pop())
        model.graph.node.remove(node)
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)[0].ravel()


def check_voice(program: Path, name: str, folder: Path) -> bool:
    from huggingface_hub import hf_hub_download

    voice = VOICES[name]
    model = Path(hf_hub_download(name, voice.file))
    folder.mkdir(parents=True, exist_ok=True)
    np.savez(folder / "inputs.npz", **voice.inputs)
    want = reference_sound(program, model, folder, voice.inputs)
    on_host = relative_error(run(program, model, folder, "host")[0][0].ravel(), want)

    (sound,), report = run(program, model, folder, "auto")
    offloaded = 1 - report["macs"]["host"] / sum(report["macs"].values())
    length = sound.size / want.size - 1
    spectrum = relative_error(average_spectrum(sound.ravel()), average_spectrum(want))
    sounds_alike = abs(length) <= MOST_LENGTH_CHANGE and spectrum <= MOST_SPECTRUM_ERROR
    passed = on_host <= MOST_HOST_ERROR and offloaded >= LEAST_OFFLOADED and sounds_alike
    print(
        f"{'passed' if passed else 'FAILED'}  {folder.name}: error on the host {on_host:.1e}; "
        f"{offloaded:.2%} offloaded, length {length:+.1%}, error of the spectrum {spectrum:.2%}"
    )
    return passed
