"""Fourier transforms and Det against NumPy in float64; windows and DeformConv against ONNX Runtime."""

import numpy as np
import pytest
from harness import Graph, assert_like_onnxruntime, mismatch, run_graph, unknowns
from onnx import TensorProto


def parts(z):
    return np.stack([z.real, z.imag], -1)


def assert_outputs(g, wanted, folder):
    run = run_graph(g, folder)
    assert run.status == 0, run.message
    assert not unknowns(run)
    for number, (got, want) in enumerate(zip(run.outputs, wanted, strict=True)):
        fault = mismatch(got, np.asarray(want, got.dtype), rtol=1e-6, atol=1e-9)
        assert not fault, f"output {number}: {fault}"


@pytest.mark.parametrize("opset", [17, 20])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_dft(opset, dtype, tmp_path):
    g, wanted = Graph(opset, np.random.default_rng(opset)), []
    for _ in range(60):
        inverse, onesided = g.chance(), g.chance()
        is_real = (onesided and not inverse) or (not onesided and g.chance())
        shape = [g.pick([2, 3, 7, 16, 22, 49]) for _ in range(g.between(1, 3))]
        x = g.rng.normal(size=[*shape, 1 if is_real else 2]).astype(dtype)
        axis, length = g.between(0, len(shape) - 1), g.pick([None, 1, 6, 13, 77])
        spelled = axis - x.ndim * g.between(0, 1)
        operands = [g.input(x), "" if length is None else g.operand(length)]
        operands += [g.constant(spelled)] if opset >= 20 else []
        g.result("DFT", *operands, inverse=inverse, onesided=onesided, axis=None if opset >= 20 else spelled)
        z = x.astype(np.float64) @ ([1] if is_real else [1, 1j])
        y = getattr(np.fft, "i" * inverse + "r" * onesided + "fft")(z, length, axis)
        wanted.append(y[..., None] if inverse and onesided else parts(y))
    assert_outputs(g, wanted, tmp_path)


def test_stft(tmp_path):
    g, wanted = Graph(17, np.random.default_rng(0)), []
    for _ in range(30):
        length, step, last = g.pick([5, 16, 20]), g.between(1, 9), g.pick([[], [1], [2]])
        onesided = last != [2] and g.chance()
        x = g.rng.normal(size=[2, g.between(length, 60), *last]).astype(np.float32)
        window = g.rng.random(length, np.float32) if g.chance() else None
        optional = ["", g.constant(length)] if window is None else [g.operand(window)]
        g.result("STFT", g.input(x), g.constant(step), *optional, onesided=onesided)
        z = x.astype(np.float64) @ [1, 1j] if last == [2] else x.reshape(2, -1).astype(np.float64)
        frames = np.lib.stride_tricks.sliding_window_view(z, length, 1)[:, ::step] * (
            1 if window is None else window
        )
        wanted.append(parts(np.fft.rfft(frames) if onesided else np.fft.fft(frames)))
    assert_outputs(g, wanted, tmp_path)


def test_the_end_bins_of_a_real_signal_have_no_phase_noise(tmp_path):
    g = Graph(17, np.random.default_rng(0))
    g.result("STFT", g.input(g.rng.normal(size=(1, 400)), np.float32), g.constant(5), "", g.constant(20))
    assert not run_graph(g, tmp_path).outputs[0][:, :, [0, -1], 1].any()


def test_windows_and_mel_weights(tmp_path):
    g = Graph(17, np.random.default_rng(0))
    for name in ("HannWindow", "HammingWindow", "BlackmanWindow"):
        for size, periodic in [(400, 1), (9, 0), (2, 1)]:
            g.result(name, g.operand(size), periodic=periodic)
        g.result(name, g.constant(7), output_datatype=TensorProto.DOUBLE)
    for *sizes, low, high in [
        (80, 400, 16000, 0, 8000),
        (13, 512, 22050, 64, 7600),
        (40, 64, 8000, 20, 3000),
    ]:
        g.result(
            "MelWeightMatrix", *map(g.constant, sizes), g.constant(low, np.float32), g.input(high, np.float32)
        )
    assert_like_onnxruntime(g, tmp_path)


def test_det(tmp_path):
    g = Graph(17, np.random.default_rng(0))
    matrices = [g.rng.normal(size=shape) for shape in [(1, 1), (3, 2, 2), (2, 2, 9, 9), (2, 0, 0)]]
    matrices += [np.eye(4)[[1, 0, 2, 3]], np.ones((3, 3)), np.zeros((2, 2))]
    matrices = [matrix.astype(np.float32) for matrix in matrices]
    for matrix in matrices:
        g.result("Det", g.input(matrix))
    assert_outputs(g, [np.linalg.det(matrix.astype(np.float64)) for matrix in matrices], tmp_path)


@pytest.mark.parametrize(("placement", "tolerance"), [("host", 1e-4), ("device", 0.03)])
def test_deform_conv(placement, tolerance, tmp_path):
    g = Graph(19, np.random.default_rng(0))
    for _ in range(12):
        groups, offset_groups = g.between(1, 2), g.between(1, 3)
        kernel, strides, dilations = (np.array([g.between(1, 3), g.between(1, 2)]) for _ in range(3))
        pads = np.array([g.between(0, 2) for _ in range(4)])
        out = (np.array([9, 8]) + pads[:2] + pads[2:] - (kernel - 1) * dilations - 1) // strides + 1
        taps = offset_groups * kernel.prod()
        shapes = [(2, 6, 9, 8), (4, 6 // groups, *kernel), (2, 2 * taps, *out), (4,), (2, taps, *out)]
        x, weights, offsets, bias, mask = (g.rng.normal(size=shape).astype(np.float32) for shape in shapes)
        optional = [g.operand(bias) if g.chance() else "", g.input(mask) if g.chance() else ""]
        window = {"strides": strides, "dilations": dilations, "pads": pads}
        operands = [g.input(x), g.operand(weights), g.input(3 * offsets), *optional]
        g.result("DeformConv", *operands, group=groups, offset_group=offset_groups, **window)
    assert_like_onnxruntime(g, tmp_path, "--placement", placement, tolerance=tolerance)


def test_deform_conv_on_three_axes_with_whole_offsets_is_a_shifted_convolution(tmp_path):
    g = Graph(19, np.random.default_rng(0))
    x, weights = (g.rng.normal(size=shape).astype(np.float32) for shape in [(1, 2, 5, 6, 7), (3, 2, 2, 2, 2)])
    offsets = np.zeros((1, 8, 3, 4, 5, 6), np.float32)
    offsets[:, :, 1] = 1
    g.result("DeformConv", g.input(x), g.constant(weights), g.input(offsets.reshape(1, 24, 4, 5, 6)))
    g.result("Conv", g.input(np.pad(x[:, :, :, 1:], [(0, 0)] * 3 + [(0, 1), (0, 0)])), g.constant(weights))
    np.testing.assert_allclose(*run_graph(g, tmp_path, "--placement", "host").outputs, atol=1e-5)
