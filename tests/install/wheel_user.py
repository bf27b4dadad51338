"""What a user does with an installed wheel, on a system that the caller chooses."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path

from users import CHECKOUT, DEMO, check_trace

# Runs a shell command in the user's folder, with the wheel's programs on the path, and gives its output.
Shell = Callable[[str], str]

PROVIDER_USER = """import json, os, nnpa_sim, numpy
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime
nnpa_sim.register_onnxruntime()
providers = [("NnpaSimExecutionProvider", {"trace": "provider.vcd"})]
session = onnxruntime.InferenceSession("demo.onnx", providers=providers)
(x,) = session.get_inputs()
feed = {x.name: numpy.ones([n if isinstance(n, int) else 1 for n in x.shape], "float32")}
own = nnpa_sim.InferenceSession("demo.onnx").run(None, feed, trace="module.vcd")
assert numpy.array_equal(session.run(None, feed)[0], own[0])
print(json.dumps(nnpa_sim.provider_report(session)))
"""
DENSE_LAYER_OUTPUT = "y = [0 2.25; 3.5 2.25]\n"


def check_models(shell: Shell, folder: Path) -> None:
    """The command, the module and the provider, which must all give the same time."""
    shutil.copy(DEMO, folder)
    (folder / "user.py").write_text(PROVIDER_USER)
    of_command = json.loads(shell("nnpa-sim run demo.onnx --trace command.vcd --json -"))
    of_provider = json.loads(shell("python user.py"))
    assert of_command["simulated"] == of_provider["simulated"]
    assert of_provider["macs"]["fp16"] > 0
    for name in ("command", "module", "provider"):
        check_trace(folder / f"{name}.vcd")


def check_zdnn(shell: Shell, folder: Path) -> None:
    shutil.copy(CHECKOUT / "docs/examples/dense_layer.c", folder)
    flags = shell("nnpa-sim zdnn-paths").split()
    assert (
        shell('python -c "import nnpa_sim; p = nnpa_sim.zdnn_paths(); print(*p.cflags, *p.libs)"').split()
        == flags
    )
    printed = shell("cc dense_layer.c $(nnpa-sim zdnn-paths) -o layer && NNPA_SIM_TRACE=zdnn.vcd ./layer")
    assert printed.startswith(DENSE_LAYER_OUTPUT)
    check_trace(folder / "zdnn.vcd")
