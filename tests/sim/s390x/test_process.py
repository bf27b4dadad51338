"""The program behaves as a process should, and the command stands in for it."""

import json
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest


def report():
    return json.loads(Path("out.json").read_text())


def work_of_cores():
    return sorted((core["instructions"], core["conversions"]) for core in report()["cores"])


def test_arguments_environment_streams_and_status(run, program, linkage):
    words = ["echo", "--help", "", "[a,b]", "--", "two words", "-E"]
    variables = {"LIST": "a,b=c", "EMPTY": "", "LD_LIBRARY_PATH": "/nowhere", "LD_NOTE": "x,y"}
    path = program("process", linkage)
    output, errors = run("--quiet", "--", path, *words, env=variables, feed="typed\n", status=42)
    assert re.findall(r"argument (.*)", output) == [str(path), *words]
    assert dict(re.findall(r"variable (.*?)=(.*)", output)) == run.environment | variables
    assert errors == "typed\n"


def test_the_users_own_audit_list_survives(run, program, linkage):
    output, errors = run("--", program("process", linkage), "echo", env={"LD_AUDIT": "theirs.so"}, status=42)
    assert re.findall(r"variable LD_AUDIT=(.*)", output) == ["theirs.so"]
    # The dynamic linker of the command complains, and so does the program's if it has one.
    assert errors.count("'theirs.so' cannot be loaded") == (2 if linkage == "dynamic" else 1)


def test_a_name_is_looked_up_past_host_programs_and_under_the_sysroot(run, program):
    Path("root/usr/bin").mkdir(parents=True)
    shutil.copy(program("process", "static"), "root/usr/bin/true")
    path = {"PATH": f"/usr/bin:{run.environment['PATH']}:root/usr/bin"}
    assert run("--", "true", "echo", env=path, status=42)[0].startswith("argument true\n")
    path = {"PATH": path["PATH"].rpartition(":")[0]}
    output = run("--sysroot", "root", "--", "true", "echo", env=path, status=42)[0]
    assert output.startswith("argument /usr/bin/true\n")


def test_libraries_come_from_the_sysroot(run, program):
    Path("root/lib").mkdir(parents=True)
    for library in ["ld64.so.1", "libc.so.6"]:
        shutil.copy(f"/usr/s390x-linux-gnu/lib/{library}", "root/lib")
    shutil.copy(program("adder", "library"), "root/lib")
    run("--sysroot", "root", "--json", "out.json", "--", program("process"), "loading")
    assert report()["counters"]["instructions"] == 6


@pytest.mark.parametrize("scenario", ["capabilities", "blocked", "interrupted"])
def test_what_the_program_checks_itself(run, program, linkage, scenario):
    run("--", program("process", linkage), scenario)


def test_each_thread_is_a_core(run, program, linkage):
    files = ["--json", "out.json", "--trace", "out.vcd", "--trace", "trace.json"]
    run(*files, "--", program("process", linkage), "threads")
    assert work_of_cores() == [(10, 10), (11, 11), (12, 12), (13, 13)]
    assert re.findall(r"\$scope module (core\d+)", Path("out.vcd").read_text()) == [
        f"core{i}" for i in range(4)
    ]
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    tracks = [event["tid"] for event in events if event.get("name") == "add 1x1x3x70"]
    assert sorted(tracks.count(track) for track in set(tracks)) == [10, 11, 12, 13]

    analysis = subprocess.check_output([run.command[0], "analyze", "out.vcd", "--json", "-"])
    assert json.loads(analysis)["span_s"] == pytest.approx(report()["simulated"]["total_s"])


def test_a_trace_of_partial_executions_has_the_reports_time(run, program):
    run("--partial", "--json", "out.json", "--trace", "out.vcd", "--", program("instructions"), "large")
    analysis = subprocess.check_output([run.command[0], "analyze", "out.vcd", "--json", "-"])
    assert json.loads(analysis)["total"]["total_s"] == pytest.approx(report()["simulated"]["total_s"])


def test_fork(run, program, linkage):
    run("--json", "out.json", "--", program("process", linkage), "forking")
    assert work_of_cores() == [(11, 11), (20, 20)]


def test_a_child_that_outlives_the_program_is_told_why_it_ends(run, program):
    with run.start("--", program("process"), "orphan") as process:
        assert process.wait(60) == 0
        assert "can no longer reach the accelerator" in process.communicate(timeout=60)[1]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
@pytest.mark.parametrize("scenario", ["waiting", "catching"])
def test_signals_are_forwarded_and_the_files_are_still_written(run, program, number, scenario):
    words = ["--json", "out.json", "--trace", "out.vcd", "--", program("process"), scenario]
    with run.start(*words, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as process:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(number)
        assert process.wait(60) == (number if scenario == "catching" else -number)
    assert work_of_cores() == [(1, 5)]
    assert "add" in Path("out.vcd").read_text()


def test_the_signal_mask_and_ignored_signals_are_inherited(run, program):
    def prepare():
        signal.pthread_sigmask(signal.SIG_SETMASK, [signal.SIGUSR2])
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)

    assert run("--", program("process"), "dispositions", preexec_fn=prepare)[0] == "1 0 1 0\n"


def test_the_program_does_not_outlive_a_killed_command(run, program):
    with run.start("--", program("process"), "waiting") as process:
        assert process.stdout.readline() == "ready\n"
        process.kill()
        # The program waits for input that never comes, so only its death closes this pipe.
        assert process.stdout.read() == ""
    (left_behind,) = run.temporary.iterdir()
    shutil.rmtree(left_behind)
