"""Sweeps of a load, of `generate` and of `capacity`, against the commands that they repeat."""

import csv
from pathlib import Path

from cli_support import DEMO, nnpa_sim, refusal, report
from decoders import Decoder, save_decoder


def sweep(model, *arguments):
    Path("rows.csv").unlink(missing_ok=True)
    nnpa_sim("sweep", model, *arguments, "--csv", "rows.csv", "--jobs", 1)
    with open("rows.csv", newline="") as file:
        return list(csv.DictReader(file))


def test_cores_rates_stacks_and_batches():
    vary = ["cores=1,3", "arrival-rate=2000,1e6", "stack=nnpa-sim,onnx-mlir", "batch=2"]
    rows = sweep(DEMO, *(f"--vary={axis}" for axis in vary), "--requests", 1000, "--seed", 4)
    assert len(rows) == 8
    for row in rows:
        point = [f"--{key}={row[key]}" for key in ("cores", "arrival-rate", "stack", "batch")]
        use = report("run", DEMO, *point, "--requests", 1000, "--seed", 4, "--mode", "timing")["shared_use"]
        assert (float(row["p99_s"]), float(row["requests_per_s"])) == (use["p99_s"], use["requests_per_s"])
        assert float(row["throughput"]) == 2 * use["requests_per_s"]
        assert row["status"] == "ok" and row["reason"].startswith("overload") == (
            row["arrival-rate"] == "1e6"
        )
    other_load = [*(f"--vary={axis}" for axis in vary), "--requests", 500, "--seed", 4]
    assert "another model, device or set of options" in refusal(
        "sweep", DEMO, *other_load, "--csv", "rows.csv"
    )


def test_without_a_load_the_throughput_is_one_core_s():
    (row,) = sweep(DEMO, "--vary", "batch=8")
    assert row["p99_s"] == row["total_s"] and float(row["throughput"]) == 8 / float(row["total_s"])


def test_generate():
    model = save_decoder(Decoder())
    for row in sweep(model, "--vary", "prompt-tokens=4,70", "--vary", "batch=1,3", "--new-tokens", 5):
        point = ["--prompt-tokens", row["prompt-tokens"], "--batch", row["batch"], "--new-tokens", 5]
        made = report("generate", model, *point)["generation"]
        assert [float(row[key]) for key in ("first_token_s", "tokens_per_s")] == [
            made["first_token_s"],
            made["tokens_per_s"],
        ]
    assert "needs a prompt" in refusal("sweep", model, "--vary", "new-tokens=1,2")


def test_capacity():
    rows = sweep(DEMO, "--vary", "p99=20us:2ms:x10", "--vary", "cores=1,2", "--batch", 2)
    assert [row["p99"] for row in rows[::2]] == ["0.02ms", "0.2ms", "2ms"]
    assert (rows[0]["max_rate"], rows[0]["reason"]) == ("0", "no rate meets the goal")
    found = report("capacity", DEMO, "--p99", "2ms", "--cores", 2, "--batch", 2)["capacity"]
    assert [float(rows[-1][key]) for key in ("max_rate", "best_batch", "best_cores", "host_max_rate")] == [
        found["max_rate"],
        2,
        2,
        found["host"]["max_rate"],
    ]
    assert "finds the arrival rate" in refusal("sweep", DEMO, "--vary", "arrival-rate=5", "--p99", "1ms")


def test_ranges_take_sizes():
    for text, values in [
        ("256KiB:4MiB:x4", [2**18, 2**20, 2**22]),
        ("512K:1M:256K", [2**19, 3 * 2**18, 2**20]),
    ]:
        rows = sweep(DEMO, "--vary", f"scratchpad.bytes={text}")
        assert [(int(row["scratchpad.bytes"]), row["status"]) for row in rows] == [
            (size, "ok") for size in values
        ]


def test_a_sweep_with_no_valid_point_fails():
    assert "no point is valid" in nnpa_sim("sweep", DEMO, "--vary", "scratchpad.bytes=1,2", status=2).stderr
