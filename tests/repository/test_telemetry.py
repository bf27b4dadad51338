"""ONNX Runtime sends telemetry unless a variable is set when it is imported, so each importer sets it."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = ["docs", "driver", "firmware", "runtime", "sim", "tests", "traces"]
SWITCH = 'os.environ["ORT_DISABLE_TELEMETRY"] = "1"'
# The text is searched, not its syntax tree, to cover the manual's examples and scripts within strings.
IMPORT = re.compile(r"\bimport +(\w[\w. ]*, *)*onnxruntime\b|\bfrom +onnxruntime\b[\w.]* +import\b")


def leaves_telemetry_on(text):
    first = IMPORT.search(text)
    return bool(first) and SWITCH not in map(str.strip, text[: first.start()].splitlines())


def test_every_file_that_imports_onnx_runtime_turns_telemetry_off_first():
    files = [ROOT / "README.md", *(path for folder in FOLDERS for path in (ROOT / folder).rglob("*"))]
    texts = {path: path.read_text() for path in files if path.suffix in (".py", ".md", ".sh")}
    del texts[Path(__file__).resolve()]
    assert any(IMPORT.search(text) for text in texts.values())
    faulty = [str(path.relative_to(ROOT)) for path, text in texts.items() if leaves_telemetry_on(text)]
    assert not faulty, f"these need the line {SWITCH} before the import"


@pytest.mark.parametrize(
    "line",
    [
        "import onnxruntime",
        "    import onnxruntime as ort",
        "import numpy as np, onnxruntime",
        "from onnxruntime.quantization import quantize_dynamic",
        'python -c "import onnxruntime"',
    ],
)
def test_the_switch_counts_only_before_the_import(line):
    assert leaves_telemetry_on(line)
    assert leaves_telemetry_on(f"{line}\n{SWITCH}")
    assert leaves_telemetry_on(f"# {SWITCH}\n{line}")
    assert not leaves_telemetry_on(f"{SWITCH}\n{line}")
