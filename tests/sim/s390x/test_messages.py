"""What cannot run says why, and what to do."""

import shutil
import signal
import struct
from pathlib import Path

import pytest


def test_qemu_is_missing(run, program):
    errors = run("--", program("process"), env={"PATH": "/nowhere"}, status=2)[1]
    assert "apt install --no-install-recommends qemu-user" in errors


def test_the_guest_part_is_missing(run, program):
    Path("bin").mkdir()
    run.command[0] = shutil.copy(run.command[0], "bin")
    assert "g++-s390x-linux-gnu" in run("--", program("process"), status=2)[1]


def test_a_library_is_missing(run, program):
    folder = program("adder", "library").parent
    path = program("process", "dynamic", "-Wl,--no-as-needed", "-ladder")
    errors = run("--", path, "capabilities", status=127)[1]
    assert "libadder.so" in errors and "LD_LIBRARY_PATH" in errors and "--sysroot" in errors
    errors = run("--", path, "echo", env={"LD_LIBRARY_PATH": str(folder)}, status=42)[1]
    assert "--sysroot" not in errors and " add " in errors


def test_the_dynamic_linker_is_missing(run, program):
    path = program("instructions", "dynamic", "-Wl,--dynamic-linker=/lib/other.so")
    errors = run("--", path, status=2)[1]
    assert "/lib/other.so" in errors and "--sysroot" in errors


def test_z17_instructions(run, program, linkage):
    path = program("process", linkage)
    errors = run("--", path, "z17_code", status=-signal.SIGILL)[1]
    assert f"'{path}' has general instructions of the z17" in errors and "-march=z16" in errors


def test_a_file_without_section_headers(run, program):
    image = bytearray(program("instructions").read_bytes())
    struct.pack_into(">HH", image, 60, 0, 0)
    Path("stripped").write_bytes(image)
    Path("stripped").chmod(0o700)
    errors = run("--", "./stripped", "add", status=-signal.SIGILL)[1]
    assert "'./stripped' has no section headers" in errors and "-march" not in errors


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "a program is needed"),
        (["--", "/bin/true"], "not for s390x"),
        (["--", "./script"], "is a script"),
        (["--", "./empty"], "not an s390x program"),
        (["--", "./short"], "cut short"),
        (["--", "./library"], "is a library"),
        (["--", "./plain"], "chmod +x"),
        (["--", "./absent"], "there is no program file"),
        (["--", "good"], "did you mean './good'"),
        (["./good", "add"], "unexpected argument 'add'"),
        (["--sysroot", "absent", "--", "./good"], "is not a folder"),
        (["--set", "architecture.cell_format=binary16", "--", "./good"], "converts its values to DLFloat16"),
        (["--mode", "functional", "--trace", "t.vcd", "--", "./good"], "simulates no time"),
        (["--json", "good", "--", "./good"], "already an input"),
    ],
)
def test_refusals(run, program, words, message):
    image = program("instructions").read_bytes()
    library = program("adder", "library").read_bytes()
    files = {"good": image, "plain": image, "short": image[:70], "library": library, "script": b"#!/bin/sh\n"}
    for name, contents in (files | {"empty": b""}).items():
        Path(name).write_bytes(contents)
        Path(name).chmod(0o600 if name == "plain" else 0o700)
    assert message in run(*words, status=2)[1]


def test_a_bad_output_path_is_found_before_the_program_runs(run, program):
    assert run("--json", "no/such.json", "--", program("process"), "echo", status=4)[0] == ""
