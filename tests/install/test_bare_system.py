"""The wheel in a Debian 13 root that has only Python. `./dev ship` runs this, and it needs root.

The wheel is built here for that Python, with one of the same version from conda-forge. The root has no /proc.
"""

import os
import shutil

import pytest
from users import CHECKOUT, run
from wheel_user import check_models, check_zdnn


@pytest.mark.skipif(
    os.geteuid() != 0 or not shutil.which("micromamba"), reason="it needs root and micromamba"
)
def test_the_wheel_needs_only_python(tmp_path):
    root, builder = tmp_path / "root", tmp_path / "python"
    run("debootstrap", "--variant=minbase", "--include=python3", "trixie", root)
    home = root / "home/user"
    home.mkdir()

    def shell(command):
        path = "PATH=/usr/local/bin:/usr/bin:/usr/sbin"
        return run("chroot", root, "env", "-i", "-C", "/home/user", path, "sh", "-c", command)

    version = shell("python3 -c 'import sysconfig; print(sysconfig.get_python_version())'").strip()
    channel = ["--override-channels", "--channel", "conda-forge"]
    run("micromamba", "create", "--yes", *channel, "--prefix", builder, f"python={version}", "pip")
    run(CHECKOUT / "dev", "wheel", builder / "bin/python")
    (wheel,) = CHECKOUT.glob("build/dist/*.whl")
    run(builder / "bin/pip", "download", "--dest", home / "wheels", f"{wheel}[onnxruntime]", "pip")
    shell("python3 $(ls wheels/pip-*.whl)/pip install --break-system-packages --no-index wheels/*.whl")
    shell("ln -s /usr/bin/python3 /usr/local/bin/python")
    check_models(shell, home)

    run(
        "chroot",
        root,
        "sh",
        "-c",
        "apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev",
    )
    check_zdnn(shell, home)
