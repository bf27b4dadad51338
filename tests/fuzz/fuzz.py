"""Run the fuzz targets, one after another.

An input that breaks a target is written to findings/TARGET/ beside this script, where the tests replay it.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from seeds import SEEDS

FINDINGS = Path(__file__).resolve().parent / "findings"


def run(target: str, build: Path, seconds: int | None) -> bool:
    corpus, findings = build / "corpus" / target, FINDINGS / target
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[target]()):
        (corpus / f"seed-{number}").write_bytes(seed)
    program = str(build / "tests" / f"fuzz_{target}")
    if seconds is None:
        command = [program, *map(str, [*corpus.iterdir(), *findings.glob("*")])]
    else:
        findings.mkdir(parents=True, exist_ok=True)
        command = [
            program,
            f"-max_total_time={seconds}",
            "-timeout=20",
            f"-artifact_prefix={findings}/",
            str(corpus),
        ]
    result = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    )
    lines = result.stdout.splitlines()
    if result.returncode:
        print(f"{target}: FAILED", *lines[-100:], sep="\n", flush=True)
    else:
        print(f"{target}: {lines[-1] if seconds else f'replayed {len(lines)} inputs'}", flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("targets", nargs="*", help=f"among {', '.join(SEEDS)} (default: all)")
    parser.add_argument("--seconds", type=int, default=600, help="for each target (default: %(default)s)")
    parser.add_argument("--replay", action="store_true", help="only run the seeds and the findings")
    args = parser.parse_intermixed_args()
    if unknown := set(args.targets) - set(SEEDS):
        parser.error(f"unknown targets: {', '.join(unknown)}")
    results = [
        run(target, args.build, None if args.replay else args.seconds) for target in args.targets or SEEDS
    ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
