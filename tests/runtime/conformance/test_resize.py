"""Resize and Upsample against ONNX Runtime, where the result hangs on how a coordinate or a size rounds."""

import os
import zlib

import numpy as np
import onnx
import pytest
from harness import Graph, mismatch, run_graph, run_onnxruntime

SEED = int(os.environ.get("NNPA_TEST_SEED", "0"))
CASES = 60
SCALES = [1 / 3, 1 / 7, 0.1, 0.3, 0.5, 0.6, 2 / 3, 0.7, 1, 1.01, 1.1, 4 / 3, 1.5, 2, 3]
CROP = "tf_crop_and_resize"
TRANSFORMS = ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric", CROP]
NEAREST = [
    {"mode": "nearest", "nearest_mode": rounding}
    for rounding in ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
]
FILTERS = [
    {"mode": "linear"},
    {"mode": "cubic"},
    {"mode": "cubic", "exclude_outside": 1, "cubic_coeff_a": -0.5},
]
ANTIALIASED = [{"mode": mode, "antialias": 1} for mode in ("linear", "cubic")]


def image(g, *plane):
    return g.input(g.rng.normal(0, 1, (1, 1, *plane)), np.float32)


def scaled_plane(g, choices=SCALES):
    plane = [g.between(10, 50), g.between(10, 90)]
    return plane, [g.pick(choices) for _ in plane]


def resize(g, attributes):
    plane, scales = scaled_plane(g)
    by_sizes = g.chance()
    sizes = [g.between(1, 100) for _ in plane]
    # In opset 11, an input that is not used must still be given.
    roi = unused = g.constant([], np.float32) if g.opset < 13 else ""
    if attributes["coordinate_transformation_mode"] == CROP:
        starts, ends = (
            [g.pick(choices) for _ in plane] for choices in ([0, 0.1, -0.2, 1 / 3], [1, 0.9, 1.2, 2 / 3])
        )
        roi = g.constant([0, 0, *starts, 1, 1, *ends], np.float32)
        attributes = attributes | {"extrapolation_value": 9.0}
        # ONNX Runtime does not crop an axis that keeps its size.
        scales = [
            scale if int(size * scale) != size else 0.6 for size, scale in zip(plane, scales, strict=True)
        ]
        sizes = [wanted + (wanted == size) for size, wanted in zip(plane, sizes, strict=True)]
    target = (
        [unused, g.constant([1, 1, *sizes], np.int64)]
        if by_sizes
        else [g.constant([1, 1, *scales], np.float32)]
    )
    g.result("Resize", image(g, *plane), roi, *target, **attributes)


def expect_agreement(opset, label, add_case, folder):
    rng = np.random.default_rng([SEED, zlib.crc32(repr(label).encode())])
    together = Graph(opset, rng)
    for _ in range(CASES):
        add_case(together)
    run = run_graph(together, folder, "--placement", "host")
    assert run.status == 0, run.message
    expected = run_onnxruntime(together.model(), together.feeds)
    for got, want, node in zip(run.outputs, expected, together.nodes, strict=True):
        fault = mismatch(got, want, rtol=1e-4, atol=1e-4)
        operands = [together.constants[name] for name in node.input if name in together.constants]
        assert not fault, (
            f"{fault}\n{together.feeds[node.input[0]].shape} {operands} {onnx.printer.to_text(node)}"
        )
    assert not run.report["warnings"]


@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize(
    "method", NEAREST + FILTERS + ANTIALIASED, ids=lambda method: "-".join(map(str, method.values()))
)
def test_every_method_and_transform(method, transform, tmp_path):
    attributes = method | {"coordinate_transformation_mode": transform}
    expect_agreement(19, attributes, lambda g: resize(g, attributes), tmp_path)


def test_the_transform_that_opset_13_dropped(tmp_path):
    attributes = {"coordinate_transformation_mode": "tf_half_pixel_for_nn"}
    expect_agreement(11, attributes, lambda g: resize(g, attributes | g.pick(NEAREST)), tmp_path)


@pytest.mark.parametrize("policy", ["not_larger", "not_smaller"])
def test_a_kept_aspect_ratio(policy, tmp_path):
    def add_case(g):
        plane = [g.pick([6, 10, 12, 14, 15, 21, 30]) for _ in range(2)]
        sizes = g.constant([g.between(3, 40) for _ in plane], np.int64)
        attributes = g.pick(NEAREST + FILTERS) | {"coordinate_transformation_mode": g.pick(TRANSFORMS[:-1])}
        g.result(
            "Resize",
            image(g, *plane),
            "",
            "",
            sizes,
            axes=[2, 3],
            keep_aspect_ratio_policy=policy,
            **attributes,
        )

    expect_agreement(19, policy, add_case, tmp_path)


@pytest.mark.parametrize("mode", ["nearest", "linear"])
@pytest.mark.parametrize(("op", "opset"), [("Upsample", 7), ("Upsample", 9), ("Resize", 10)])
def test_the_old_operators(op, opset, mode, tmp_path):
    def add_case(g):
        plane, scales = scaled_plane(
            g, SCALES if op == "Resize" else [1, 1.1, 1.2, 1.3, 4 / 3, 1.7, 7 / 3, 3]
        )
        scales = [float(scale) for scale in (1, 1, *scales)]
        if opset == 7:
            g.result(op, image(g, *plane), scales=scales, mode=mode)
        else:
            g.result(op, image(g, *plane), g.constant(scales, np.float32), mode=mode)

    expect_agreement(opset, (op, opset, mode), add_case, tmp_path)


def resized_row(folder, length, scale, **attributes):
    g = Graph(19, np.random.default_rng(SEED))
    g.result(
        "Resize", g.input(np.arange(length), np.float32), "", g.constant([scale], np.float32), **attributes
    )
    return run_graph(g, folder, "--placement", "host").outputs[0]


def test_a_third_picks_every_third_element(tmp_path):
    got = resized_row(
        tmp_path, 3000, 1 / 3, coordinate_transformation_mode="asymmetric", nearest_mode="floor"
    )
    assert np.array_equal(got, np.arange(0, 3000, 3))


def test_aligned_corners_meet_though_the_length_is_fractional(tmp_path):
    got = resized_row(tmp_path, 15, 0.5, coordinate_transformation_mode="align_corners", mode="linear")
    assert np.allclose(got, np.linspace(0, 14, 7))


def test_scales_that_change_no_size_change_nothing(tmp_path):
    assert np.array_equal(resized_row(tmp_path, 5, 1.1, mode="linear"), np.arange(5))
