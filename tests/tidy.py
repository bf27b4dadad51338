"""Run clang-tidy over a build folder's compilation database, or over the named targets in it."""

import argparse
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("build", type=Path)
    parser.add_argument("targets", nargs="*")
    args = parser.parse_args()

    # Clang refuses this option of GCC's.
    database = args.build / "compile_commands.json"
    database.write_text(database.read_text().replace(" -fsched-pressure", ""))
    entries = json.loads(database.read_text())
    files = sorted(
        {
            entry["file"]
            for entry in entries
            if not entry["file"].endswith(".pb.cc")
            and (not args.targets or any(f"/{target}.dir/" in entry["command"] for target in args.targets))
        }
    )
    if not files:
        sys.exit(f"no sources belong to {' '.join(args.targets)}")

    def passes(file: str) -> bool:
        command = ["clang-tidy-19", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", "-p", str(args.build)]
        # One Highway target is enough: the others are the same source again.
        command += ["--extra-arg=-DHWY_COMPILE_ONLY_STATIC", "--extra-arg=-Wno-unknown-warning-option"]
        # libstdc++ 12 builds stable_sort on a function that it marks as deprecated.
        command += ["--extra-arg=-Wno-deprecated-declarations"]
        command += ["--extra-arg=-Wno-ignored-optimization-argument", file]
        result = subprocess.run(command, capture_output=True, text=True)
        if result.returncode:
            print(result.stdout, result.stderr, flush=True)
        return result.returncode == 0

    with ThreadPoolExecutor(args.jobs) as pool:
        failures = list(pool.map(passes, files)).count(False)
    print(f"clang-tidy: {len(files)} translation units, {failures} with findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
