"""Models that only look fragile lose nothing to the protections."""

import pytest
from catalogue import CONTROLS, DEVICES, is_right, nodes_of, run_case


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", CONTROLS)
def test_it_stays_on_the_device_without_fallback_or_warning(name, device, tmp_path):
    case = CONTROLS[name]
    run = run_case(case, tmp_path, "--device", device, "--placement", "device")
    nodes = nodes_of(run)
    # Only z17 has instructions for a layer normalisation.
    for layer in case.named("dense") + case.named("layer_norm") * (device == "z17"):
        assert nodes[layer]["unit"] == "nnpa", f"{layer}: {nodes[layer]['reason']}"
    assert (run.report["range_violations"], run.report["saturated"], run.report["warnings"]) == (0, 0, [])
    assert is_right(run, case)
