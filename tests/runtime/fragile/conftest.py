import sys
from pathlib import Path

# The cases are built and run with the conformance suite's harness.
sys.path.append(str(Path(__file__).resolve().parents[1] / "conformance"))
