"""Each side of the socket alone: the guest part with a scripted server, and the server with bad guests."""

import contextlib
import json
import random
import shutil
import socket
import stat
import struct
import subprocess
from pathlib import Path

REQUEST, COMMAND = struct.Struct(">5Q"), struct.Struct(">6Q")
EXECUTE, LOADED, FINISH = 0, 2, 2


def test_the_guest_part_needs_only_the_protocol(run, program):
    folder = run.temporary / "scripted"
    folder.mkdir()
    shutil.copy(Path(run.command[0]).parents[1] / "share/nnpa-sim/s390x-guest", folder / "guest")
    (folder / "counts").write_bytes(bytes(4096 * 64))
    qemu = ["qemu-s390x", "-cpu", "max", "-L", "/usr/s390x-linux-gnu", "-E", f"LD_AUDIT={folder}/guest"]
    heard = []
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(folder / "socket"))
        listener.listen()
        listener.settimeout(60)
        with subprocess.Popen([*qemu, program("instructions"), "answers"], stdout=subprocess.PIPE) as guest:
            for turn in range(5):
                with listener.accept()[0] as connection, connection.makefile("rb") as stream:
                    topic, thread, gr0, _, payload = REQUEST.unpack(stream.read(REQUEST.size))
                    heard.append((topic, thread, gr0, len(stream.read(payload))))
                    connection.sendall(COMMAND.pack(FINISH, 0, 0, 0, 0xA0 + turn, turn % 3))
            assert guest.stdout.read().split() == [
                word for turn in range(1, 5) for word in (b"%d" % (turn % 3), b"%016x" % (0xA0 + turn))
            ]
    assert heard == [(LOADED, guest.pid, 0, 0)] + [
        (EXECUTE, guest.pid, gr0, 4096) for gr0 in (16, 53, 16, 200)
    ]
    shutil.rmtree(folder)


def valid_addition(rows):
    block = bytearray(4096)
    for offset in (64, 192, 224):
        struct.pack_into(">4IQ", block, offset + 8, 1, 1, rows, 1024, 4096)
    return REQUEST.pack(EXECUTE, 1, 16, 8, 4096) + block


def test_the_socket_is_private_and_bad_guests_hold_up_nobody(run, program):
    with run.start("--json", "out.json", "--", program("process"), "waiting") as process:
        assert process.stdout.readline() == "ready\n"
        (folder,) = run.temporary.iterdir()
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
        assert stat.S_IMODE((folder / "socket").stat().st_mode) == 0o600

        noise = random.Random(0)
        stalled = [b"", b"\0" * 7, valid_addition(32)[:1000], valid_addition(32)]
        # This one sends its inputs and the two probed bytes, and never takes its output.
        stalled.append(valid_addition(1024) + bytes(2 * 2**21 + 2))
        garbage = [struct.pack(">Q", topic) + noise.randbytes(5000) for topic in [*range(7), 2**64 - 1]]
        with contextlib.ExitStack() as still_open:
            for message in stalled + garbage:
                connection = still_open.enter_context(socket.socket(socket.AF_UNIX))
                connection.connect(str(folder / "socket"))
                with contextlib.suppress(ConnectionError):
                    connection.sendall(message)
            (folder / "counts").write_bytes(noise.randbytes(1000))
            errors = process.communicate("\n", timeout=60)[1]
    assert process.returncode == 0, errors
    assert json.loads(Path("out.json").read_text())["cores"][0]["instructions"] == 2


def test_a_temporary_folder_that_does_not_suit_is_passed_over(run, program):
    for name in ["a,b", "a:b", "long" * 30]:
        Path(name).mkdir()
        run("--", program("instructions"), "add", env={"TMPDIR": str(Path(name).resolve())})
