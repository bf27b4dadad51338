"""NNPA as a program sees it. The programs check their own values, and exit with 99 if one is wrong."""

import json
import re
import signal
import subprocess
import tomllib
from pathlib import Path

import pytest


def report():
    return json.loads(Path("out.json").read_text())


@pytest.mark.parametrize("mode", ["full", "functional", "lockstep"])
@pytest.mark.parametrize(
    ("scenario", "counts"), [("add", {"add": 1}), ("matmul", {"matmul": 2}), ("transform", {"transform": 2})]
)
def test_values_and_counts(run, program, mode, scenario, counts):
    _, errors = run("--mode", mode, "--json", "out.json", "--", program("instructions"), scenario)
    functions = report()["counters"]["functions"]
    assert {name: each["instructions"] for name, each in functions.items()} == counts
    assert re.search(rf"{scenario} +{counts[scenario]}", errors)
    assert (report()["simulated"]["total_s"] > 0) == (mode != "functional")


@pytest.mark.parametrize("linkage", ["dynamic", "fixed", "static"])
@pytest.mark.parametrize(
    ("scenario", "instructions"),
    [("registers", 1), ("neighbours", 5), ("many_sites", 0), ("facilities", 0), ("constants", 0)],
)
def test_patching(run, program, linkage, scenario, instructions):
    run("--json", "out.json", "--", program("patching", linkage), scenario)
    assert report()["counters"]["instructions"] == instructions


def test_a_static_position_independent_program(run, program):
    run("--", program("bare", "bare"))


def test_the_query_describes_the_device(run, program):
    def ask(*options):
        return run(*options, "--", program("instructions"), "query")[0]

    assert ask() == f"gelu 1, dimension 32768, bytes {2**32}, e1 {2**21}\n"
    assert ask("--device", "z16") == f"gelu 0, dimension 32768, bytes {2**32}, e1 0\n"


def test_condition_codes_and_register_0(run, program):
    output, errors = run("--device", "z16", "--json", "out.json", "--", program("instructions"), "answers")
    range_violation, not_on_z16, misaligned, unknown = output.splitlines()
    assert range_violation == "0 0000008000000010"
    assert not_on_z16 == "1 0002000000000035"
    assert misaligned == "1 0014000000000010"
    assert unknown == "1 00020000000000c8"
    assert [line.split(":")[2] for line in errors.splitlines() if "--device z17" in line] == [" gelu"]
    assert "input 2 (1, 1, 1, 64) must start on a 4096-byte boundary" in errors
    assert (report()["counters"]["rejected"], report()["range_violations"]) == (3, 1)


def test_poison_fills_padding_but_not_the_columns_that_the_next_rnn_layer_reads(run, program):
    command = ["--", program("instructions"), "padding"]
    assert run(*command)[0] == "4a38 5555 0000\n"
    assert run("--poison", *command)[0] == "4a38 7fff 0000\n"
    assert run(*command, env={"NNPA_SIM_POISON": "1"})[0] == "4a38 7fff 0000\n"
    assert "NNPA_SIM_POISON is 'yes'" in run(*command, env={"NNPA_SIM_POISON": "yes"}, status=2)[1]


@pytest.mark.parametrize("mode", ["full", "functional", "lockstep"])
def test_the_program_sees_condition_code_3(run, program, mode):
    command = ["--mode", mode, "--json", "out.json", "--", program("instructions"), "large"]
    assert run(*command)[0] == "0\n"
    partials = int(run("--partial", *command)[0])
    assert partials > 1
    assert (report()["counters"]["partial"], report()["counters"]["instructions"]) == (partials, 1)
    if mode == "full":
        assert int(run(*command, env={"NNPA_SIM_PARTIAL": "1"})[0]) == partials
        assert report()["counters"]["perf_events"]["cpum_cf/NNPA_INVOCATIONS/"] == partials + 1


def test_conversions_are_counted_and_priced(run, program):
    def simulate(*options):
        _, errors = run(*options, "--json", "out.json", "--", program("instructions"), "converted")
        assert re.search(r"conversions +150000", errors) and "other code is not counted" in errors
        return report()["simulated"]

    device = subprocess.run([run.command[0], "device"], capture_output=True, text=True, check=True)
    host = tomllib.loads(device.stdout)["host"]
    expected = (800_000 * host["tile_ps"] + 200_000 * host["untile_ps"]) * 1e-12 + 2 * host["call_ns"] * 1e-9
    times = simulate()
    assert times["conversion_s"] == times["layout_s"] == pytest.approx(expected)
    assert times["total_s"] == pytest.approx(times["device_s"] + expected)
    assert report()["counters"]["conversions"]["vclfnl"] == {"instructions": 25_000, "elements": 100_000}
    assert simulate("--mode", "timing") == simulate("--mode", "lockstep") == times
    slower = simulate("--set", f"host.tile_ps={host['tile_ps'] + 100}")
    assert slower["conversion_s"] == pytest.approx(expected + 800_000 * 100e-12)


def test_inputs_are_in_the_cache_only_after_conversions(run, program):
    def dram_bytes(scenario):
        run("--json", "out.json", "--", program("instructions"), scenario)
        return report()["counters"]["dram_bytes"]

    # Two inputs of three rows, each of two sticks.
    assert dram_bytes("add") - dram_bytes("converted") == 2 * 3 * 2 * 128


@pytest.mark.parametrize(
    ("scenario", "ending", "message"),
    [
        ("wrong_shape", signal.SIGILL, "add: input 2 (1, 1, 3, 71) must have shape (1, 1, 3, 70)"),
        ("fault_while_blocked", signal.SIGILL, "must have shape"),
        ("odd_block", signal.SIGILL, "the parameter block must start on an 8-byte boundary"),
        ("bad_block", signal.SIGSEGV, "add: the parameter block must be mapped"),
        ("bad_query", signal.SIGSEGV, "query: the parameter block must be writable"),
        ("bad_input", signal.SIGSEGV, "add: input 2 must be mapped"),
        ("null_output", signal.SIGSEGV, "add: output 1 must be mapped"),
        ("read_only_output", signal.SIGSEGV, "add: output 1 must be writable"),
        ("no_save_area", signal.SIGSEGV, "softmax: the save area must be mapped"),
        ("huge", signal.SIGSEGV, "add: input 1 must be mapped"),
    ],
)
def test_what_ends_a_program_on_hardware_ends_it_here(run, program, scenario, ending, message):
    _, errors = run("--json", "out.json", "--", program("instructions"), scenario, status=-ending)
    assert message in errors and "-march" not in errors
    assert report()["program"]["signal"] == ending


def test_a_handler_can_repair_a_bad_address(run, program):
    run("--", program("instructions"), "handled_fault")


def test_damaged_blocks_do_not_hurt_the_server(run, program):
    run("--", program("instructions"), "damaged_blocks")
