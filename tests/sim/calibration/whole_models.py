"""Sets simulated z16 times of whole models beside measured ones; fails if the accelerator takes longer."""

import argparse
import csv
import json
import subprocess
from pathlib import Path

from scoring import TIMINGS

# Our model, its dimensions, and the name of the measured one in model-points.csv.
MODELS = [
    ("resnet18_v2", [], "resnet18-v2-7"),
    ("resnet50_v2", [], "resnet50-v2-7"),
    ("mobilenet_v2", [], "mobilenetv2-12"),
    ("bert_base", ["seq=256"], "bertsquad-12"),
    ("fraud_lstm", ["batch=128"], "credit-card fraud model, 1 chip"),
]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="nnpa-sim")
    parser.add_argument("models", type=Path, help="the folder that tests/models/make_full_size.py wrote")
    arguments = parser.parse_args()
    with (TIMINGS / "model-points.csv").open() as file:
        bounds = [row for row in csv.DictReader(file) if (row["machine"], row["use"]) == ("z16", "bound")]

    print("| Model | Accelerator | Layout | Host | Simulated total | Measured |\n|---" + "|--:" * 5 + "|")
    all_within = True
    for model, dimensions, measured_name in MODELS:
        command = [arguments.program, "run", arguments.models / f"{model}.onnx", "--json", "-"]
        command += ["--device", "z16", "--placement", "device", "--mode", "timing"]
        command += [f"--dim={dimension}" for dimension in dimensions]
        simulated = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)[
            "simulated"
        ]
        measured = min(float(row["seconds"]) for row in bounds if row["model"] == measured_name)
        times = [*(simulated[f"{part}_s"] for part in ["device", "layout", "host", "total"]), measured]
        label = ", ".join([f"`{model}`", *dimensions])
        print(f"| {label} |" + "".join(f" {seconds * 1e3:.3g} |" for seconds in times))
        all_within &= simulated["device_s"] <= measured
    return 0 if all_within else 1


if __name__ == "__main__":
    raise SystemExit(main())
