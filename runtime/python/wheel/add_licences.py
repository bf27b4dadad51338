"""Adds to a repaired wheel the licence of each library that it bundles or was compiled with.

auditwheel copies the libraries alone. Their texts come from the Debian packages that they were taken from.
"""

import argparse
import importlib.metadata
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

# These are headers, or are linked statically, so the wheel shows no file for them.
COMPILED_IN = ["libcli11-dev", "libhwy-dev", "libkissfft-dev", "nlohmann-json3-dev"]
COMMON_LICENCE = re.compile(r"(?:/usr/share/common-licenses/|License: )([\w.-]*\w)")


def output_of(*command: object) -> str:
    return subprocess.run(
        [str(word) for word in command], check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def package_of(library: Path) -> str:
    """auditwheel has put a hash into the file's name."""
    name = re.sub(r"-[0-9a-f]{8}(?=\.)", "", library.name, count=1)
    return output_of("dpkg-query", "--search", f"*/{name}").partition(":")[0]


def copy_debian_licence(package: str, folder: Path) -> str:
    """Returns a line that says what the package is, and where its source is to be had."""
    notice = Path("/usr/share/doc", package, "copyright")
    shutil.copyfile(notice, folder / f"{package}.txt")
    for name in COMMON_LICENCE.findall(notice.read_text(errors="replace")):
        if (text := Path("/usr/share/common-licenses", name)).is_file():
            shutil.copyfile(text, folder / name)
    source = output_of("dpkg-query", "--show", "--showformat=${source:Package} ${source:Version}\n", package)
    return f"{package}.txt, from the source package {source.splitlines()[0]}"


def onnx_runtime_licence(prefix: Path) -> Path:
    """A conda package keeps it in the package cache, and a release archive at its top."""
    records = prefix.glob("conda-meta/onnxruntime-cpp-*.json")
    places = [
        Path(json.loads(record.read_text())["extracted_package_dir"], "info/licenses") for record in records
    ]
    for place in [*places, prefix]:
        if (place / "LICENSE").is_file():
            return place / "LICENSE"
    sys.exit(f"put ONNX Runtime's LICENSE file in {prefix}")


def add_licences(root: Path, onnx_runtime: Path) -> None:
    (information,) = root.glob("*.dist-info")
    folder = information / "licenses/third-party"
    folder.mkdir(parents=True)
    lines = [
        f"{library.name}: {copy_debian_licence(package_of(library), folder)}"
        for library in sorted(root.glob("*.libs/*"))
    ]
    lines += [f"compiled in: {copy_debian_licence(package, folder)}" for package in COMPILED_IN]
    (folder / "pybind11.txt").write_text(
        next(
            file for file in importlib.metadata.files("pybind11") or () if file.name == "LICENSE"
        ).read_text()
    )
    lines.append("compiled in: pybind11.txt")
    if (root / "nnpa_sim/lib/libnnpa_onnxruntime.so").exists():
        shutil.copyfile(onnx_runtime_licence(onnx_runtime), folder / "onnxruntime.txt")
        lines.append("compiled in: onnxruntime.txt, for ONNX Runtime's headers")
    system = output_of("sh", "-c", '. /etc/os-release; echo "$PRETTY_NAME"').strip()
    introduction = (
        f"The libraries in nnpa_sim.libs are those of {system}.\n"
        "Only their names and search paths were changed, and you may replace any of them.\n"
        "Where a notice names a file in /usr/share/common-licenses, that file is here too.\n"
    )
    (folder / "README.txt").write_text("\n".join([introduction, *lines, ""]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path)
    parser.add_argument("folder", type=Path, help="where the new wheel goes")
    parser.add_argument("--onnx-runtime", type=Path, required=True, help="the prefix of its headers")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as unpacked:
        output_of(sys.executable, "-m", "wheel", "unpack", "--dest", unpacked, arguments.wheel)
        (root,) = Path(unpacked).iterdir()
        add_licences(root, arguments.onnx_runtime)
        output_of(sys.executable, "-m", "wheel", "pack", "--dest-dir", arguments.folder, root)


if __name__ == "__main__":
    main()
