"""Measure nnpa-sim beside ONNX Runtime and OpenBLAS, and print a Markdown table.

The two sides of each row run in turn, each in a fresh process. docs/speed.md has the method.
"""

import argparse
import os
import platform
import sys
from importlib.metadata import version
from pathlib import Path

from measures import MEASURES
from subjects import Bench, BenchError

ROOT = Path(__file__).resolve().parents[2]


def processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return names[0] if names else platform.machine()


def parse_arguments() -> argparse.Namespace:
    listing = "\n".join(f"  {name:10}{measure.__doc__}" for name, measure in MEASURES.items())
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=f"measures:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "measures", nargs="*", metavar="MEASURE", help="what to measure (default: everything)"
    )
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build folder")
    parser.add_argument("--models", type=Path, help="where models are kept and made (default: BUILD/bench)")
    parser.add_argument(
        "--rounds", type=int, default=2, help="turns that each side of a row gets (default: 2)"
    )
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2], help="thread counts (default: 1 2)")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.measures if name not in MEASURES]:
        parser.error(f"unknown measure {', '.join(unknown)}; choose from {', '.join(MEASURES)}")
    if min(arguments.rounds, *arguments.threads) < 1:
        parser.error("--rounds and --threads must be at least 1")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    models = arguments.models or arguments.build / "bench"
    bench = Bench(arguments.build, models, arguments.rounds, arguments.threads)
    print(f"{processor()}, {os.cpu_count()} cores; ONNX Runtime {version('onnxruntime')}\n")
    print("| Measure | nnpa-sim | Yardstick | Ratio | Target | Met |\n|---|--:|---|--:|---|---|", flush=True)
    failed = False
    for name in arguments.measures or MEASURES:
        try:
            for row in MEASURES[name](bench):
                print(row.markdown(), flush=True)
        except BenchError as error:
            print(f"bench: {name}: {error}", file=sys.stderr)
            failed = True
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
