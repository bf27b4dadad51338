"""Masked attention runs on the device, however it is spelt, and gives ONNX Runtime's answer."""

import numpy as np
import pytest
from harness import MICROSOFT, Graph, mismatch, run_graph, run_onnxruntime
from onnx import TensorProto

F = np.float32
LOWEST = float(np.finfo(F).min)
FILLS = [-1e4, -65504.0, -1e9, LOWEST, -np.inf]
MODES = ["functional", "full", "lockstep", "timing"]
DEVICE = ("--placement", "device")


def graph(opset=23):
    return Graph(opset, np.random.default_rng(0))


def scores(g, shape, scale=1.0):
    """Small whole numbers, which a cell holds exactly. So any error is that of the mask or the softmax."""
    q, k = (g.rng.integers(-1, 2, (*shape[:-2], *last)) for last in [(shape[-2], 6), (6, shape[-1])])
    return g.op("MatMul", g.input(q * scale, F), g.input(k, F))


def padding(shape):
    """The first sample is padded on the left, and the last one wholly if there are more than two."""
    batch, keys = shape[0], shape[-1]
    real = np.ones((batch, *[1] * (len(shape) - 2), keys), bool)
    real[0, ..., : keys // 3] = False
    real[1:2, ..., -2:] = False
    if batch > 2:
        real[-1] = False
    return real


def causal(shape):
    return np.tri(*shape[-2:], shape[-1] - shape[-2], dtype=bool)


def bias(visible, fill):
    return np.where(visible, 0, fill).astype(F)


def number(g, x):
    return g.constant(x, F)


def computed_bias(g, visible, fill):
    return g.op("Where", g.input(visible), number(g, 0), number(g, fill))


def bert(g, s, shape, fill):
    hidden = g.op("Sub", number(g, 1), g.op("Cast", g.input(padding(shape), np.int64), to=TensorProto.FLOAT))
    return g.op("Add", g.op("Div", s, number(g, 2)), g.op("Mul", hidden, number(g, fill)))


def blend(g, s, shape, fill):
    m = g.input(padding(shape) & causal(shape), F)
    return g.op("Add", g.op("Mul", s, m), g.op("Mul", g.op("Sub", number(g, 1), m), number(g, fill)))


def gpt2(g, s, shape, fill):
    s = g.op("Where", g.constant(causal(shape)), g.op("Mul", s, number(g, 0.5)), number(g, fill))
    return g.op("Add", s, computed_bias(g, padding(shape), fill))


def two_masks(g, s, shape, fill):
    s = g.op("Add", s, g.constant(bias(causal(shape), fill)))
    return g.op("Add", s, g.input(bias(padding(shape), fill)))


def position_bias(g, s, shape, fill):
    slopes = g.rng.integers(-8, 8, shape[1:]) / 4
    return g.op("Add", s, g.op("Add", number(g, slopes), computed_bias(g, padding(shape), fill)))


def reshaped(g, s, shape, fill):
    flat = g.constant([-1, *shape[-2:]])
    s = g.op("Reshape", g.op("Reshape", s, flat), g.constant(shape))
    return g.op("Reshape", given(g, s, shape, fill), flat)


def given(g, s, shape, fill):
    return g.op("Add", s, g.input(bias(padding(shape) & causal(shape), fill)))


def where(g, s, shape, fill):
    return g.op("Where", g.input(padding(shape) & causal(shape)), s, number(g, fill))


def through(to):
    def spelling(g, s, shape, fill):
        # No sum is then halfway between two fp16 numbers, where the device rounds the other way.
        s = g.op("Mul", s, number(g, 0.75))
        return g.op("Cast", g.op("Cast", given(g, s, shape, fill), to=to), to=TensorProto.FLOAT)

    return spelling


SPELLINGS = {
    "bert": bert,
    "blend": blend,
    "gpt2": gpt2,
    "given": given,
    "given_first": lambda g, s, shape, fill: g.op("Add", g.input(bias(g.rng.random(shape) < 0.5, fill)), s),
    "constant": lambda g, s, shape, fill: g.op("Add", s, g.constant(bias(padding(shape), fill))),
    "subtracted": lambda g, s, shape, fill: g.op("Sub", s, computed_bias(g, padding(shape), -fill)),
    "where": where,
    "masked_fill": lambda g, s, shape, fill: g.op("Where", g.input(~padding(shape)), number(g, fill), s),
    "by_query": lambda g, s, shape, fill: g.op(
        "Add", s, g.input(bias(np.arange(shape[-2])[:, None] % 3 != 0, fill))
    ),
    "two_masks": two_masks,
    "clamped": lambda g, s, shape, fill: g.op("Max", two_masks(g, s, shape, fill), number(g, LOWEST)),
    "position_bias": position_bias,
    "scaled_after": lambda g, s, shape, fill: g.op("Mul", given(g, s, shape, fill), number(g, 0.25)),
    "reshaped": reshaped,
    "cast": through(TensorProto.FLOAT),
    "cast_to_half": through(TensorProto.FLOAT16),
}


def guarded(g, p):
    return g.op("Where", g.op("IsNaN", p), number(g, 0), p)


def attend(g, spelling, shape, fill, guard=False, scale=1.0):
    p = g.op("Softmax", SPELLINGS[spelling](g, scores(g, shape, scale), shape, fill))
    g.outputs.append(guarded(g, p) if guard else p)


def check(g, folder, *options, tolerance=2e-3, atol=1e-6):
    """Compares each element, and gives the report."""
    run = run_graph(g, folder, *options)
    assert run.status == 0, run.message
    wanted = run_onnxruntime(g.model(), g.feeds)
    assert len(run.outputs) == len(wanted)
    for index, (got, want) in enumerate(zip(run.outputs, wanted, strict=True)):
        assert not (fault := mismatch(got, want, tolerance, atol)), f"output {index}: {fault}"
    return run.report


def nodes(report, *ops):
    return [node for node in report["nodes"] if node["op"] in ops]


def assert_on_device(report):
    assert {node["unit"] for node in nodes(report, "Softmax")} == {"nnpa"}
    assert report["range_violations"] == report["saturated"] == 0 and not report["warnings"]


@pytest.mark.parametrize("device", ["z16", "z17"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_and_fill_with_wholly_masked_rows(spelling, device, tmp_path):
    g = graph()
    for fill in FILLS:
        # These would multiply infinity by zero.
        if np.isinf(fill) and spelling in ("bert", "blend"):
            continue
        for shape in [(3, 2, 18, 20), (3, 3, 1, 70)]:
            gives_nan = np.isinf(fill) or (spelling, fill < -65504) == ("cast_to_half", True)
            attend(g, spelling, shape, fill, guard=gives_nan or spelling == "two_masks" or g.chance(0.3))
    report = check(g, tmp_path, *DEVICE, "--device", device)
    assert_on_device(report)
    # The host takes no step on the scores, so nothing but the results is untiled.
    assert all(node["layout_seconds"] == 0 for node in nodes(report, "Add", "Sub", "Where", "Max", "Cast"))


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_host_gives_the_fp32_answer_with_its_nans(spelling, tmp_path):
    g = graph()
    for fill in FILLS:
        for guard in (False, True):
            attend(g, spelling, (3, 2, 5, 7), fill, guard)
    check(g, tmp_path, "--placement", "host", tolerance=1e-5)


def test_a_row_of_minus_infinity_without_a_guard_is_nan(tmp_path):
    g = graph()
    attend(g, "given", (3, 2, 18, 20), -np.inf)
    assert np.isnan(run_onnxruntime(g.model(), g.feeds)[0]).any()
    check(g, tmp_path, *DEVICE)


@pytest.mark.parametrize("scale", [2.0**4, 2.0**12, 2.0**20, 2.0**30])
def test_large_scores_pass_the_mask_only_where_they_do_in_fp32(scale, tmp_path):
    g = graph()
    for spelling in ["given", "where", "constant"]:
        for fill in [LOWEST, -np.inf] + ([-1e4] if scale < 2**20 else []):
            attend(g, spelling, (3, 2, 18, 20), fill, guard=np.isinf(fill), scale=scale)
    assert_on_device(check(g, tmp_path, *DEVICE))


def test_a_wholly_masked_row_loses_the_digits_that_fp32_loses(tmp_path):
    # Beside -1e9, fp32 rounds to multiples of 64. So scores of 20 make no difference, and those of 40 do.
    g = graph()
    attend(g, "given", (3, 2, 18, 20), -1e9, scale=20)
    assert_on_device(check(g, tmp_path, *DEVICE))


def test_scores_too_large_for_a_cell_fall_back(tmp_path):
    g = graph()
    attend(g, "given", (3, 2, 18, 20), -1e9, scale=2.0**32)
    assert check(g, tmp_path, *DEVICE)["range_violations"] > 0


@pytest.mark.parametrize(
    "shape",
    [(3, 5), (3, 40, 130), (2, 12, 100, 100), (3, 2, 2, 33, 64), (1, 2, 2100, 2100), (3, 1, 3, 33000)],
)
@pytest.mark.parametrize("device", ["z16", "z17"])
def test_shapes_within_and_over_the_limits(shape, device, tmp_path):
    g = graph()
    attend(g, "bert", shape, LOWEST)
    attend(g, "gpt2", shape, -1e4, guard=True)
    assert_on_device(check(g, tmp_path, *DEVICE, "--device", device, tolerance=6e-3))


def test_binary16_cells(tmp_path):
    g = graph()
    for fill in FILLS:
        attend(g, "given", (3, 2, 18, 20), fill, guard=True)
    assert_on_device(check(g, tmp_path, *DEVICE, "--set", "architecture.cell_format=binary16"))


def test_all_modes_take_the_same_time(tmp_path):
    g = graph()
    attend(g, "bert", (3, 2, 18, 20), LOWEST)
    attend(g, "gpt2", (3, 2, 18, 20), -np.inf, guard=True)
    runs = {mode: run_graph(g, tmp_path, *DEVICE, "--mode", mode) for mode in MODES}
    assert len({runs[mode].report["simulated"]["total_s"] for mode in MODES[1:]}) == 1
    for mode in MODES[1:-1]:
        assert all(map(np.array_equal, runs[mode].outputs, runs[MODES[0]].outputs))


def test_steps_that_cannot_be_joined_leave_the_softmax_on_the_device(tmp_path):
    g, shape = graph(), (3, 2, 20, 20)
    for fill in FILLS[:-1]:
        seen = given(g, scores(g, shape), shape, fill)
        g.outputs += [seen, g.op("Softmax", seen)]
        g.result("Softmax", given(g, scores(g, shape), shape, fill), axis=2)
        g.result("Softmax", g.op("Concat", where(g, scores(g, shape), shape, fill), scores(g, shape), axis=3))
        raw = g.input(g.rng.integers(-3, 3, shape), F)
        g.result("Softmax", g.op("Add", g.input(bias(np.broadcast_to(padding(shape), shape), fill)), raw))
    assert_on_device(check(g, tmp_path, *DEVICE))


def test_a_constant_that_centres_a_raw_input_is_not_taken_for_a_mask(tmp_path):
    g, means = graph(), np.array([1e6, 2e5, 0, 3e4])
    g.result("Softmax", g.op("Sub", g.input(means + g.rng.integers(-3, 3, (20, 4)), F), number(g, means)))
    check(g, tmp_path, *DEVICE)


def test_log_softmax_keeps_the_mask_s_values(tmp_path):
    g, shape = graph(), (3, 2, 18, 20)
    for fill in FILLS:
        for spelling in (given, where):
            g.result("LogSoftmax", spelling(g, scores(g, shape), shape, max(fill, LOWEST)))
    report = check(g, tmp_path, *DEVICE, tolerance=1e-5)
    assert all(node["unit"] == "host" and "mask" in node["reason"] for node in nodes(report, "LogSoftmax"))
    assert report["range_violations"] == 0


def test_the_logarithm_of_ones_and_zeros_is_a_mask(tmp_path):
    g, shape = graph(), (2, 2, 18, 20)
    g.result("Softmax", g.op("Add", scores(g, shape), g.op("Log", g.input(padding(shape), F))))
    assert_on_device(check(g, tmp_path, *DEVICE))


def test_results_may_be_masked_again(tmp_path):
    g, shape = graph(), (3, 2, 18, 20)
    hidden = g.input(~(padding(shape) & causal(shape)))
    for fill in FILLS:
        p = g.op("Softmax", g.op("Where", hidden, number(g, fill), scores(g, shape)))
        g.result("Where", hidden, number(g, 0), p)
    assert_on_device(check(g, tmp_path, *DEVICE))


def test_a_large_constant_that_reaches_no_softmax_is_no_mask(tmp_path):
    g = graph()
    scaled = g.op("Mul", scores(g, (4, 64)), number(g, np.linspace(-10552, 1, 64)))
    g.result("Add", scaled, scores(g, (4, 64)))
    report = run_graph(g, tmp_path, *DEVICE).report
    assert {node["unit"] for node in report["nodes"]} == {"nnpa"}


def test_layers_share_one_mask_and_its_heads_share_one_copy(tmp_path):
    def spent(layers, heads):
        g, shape = graph(), (1, heads, 512, 512)
        visible = g.input(causal(shape))
        for _ in range(layers):
            mask = g.op("Where", visible, number(g, 0), number(g, LOWEST))
            p = g.op("Softmax", g.op("Add", scores(g, shape), mask))
            g.result("MatMul", p, g.input(np.ones((512, 1)), F))
        report = run_graph(g, tmp_path / f"{layers}_{heads}", *DEVICE, "--mode", "timing").report
        softmaxes = nodes(report, "Softmax")
        return [report["simulated"]["host_s"], sum(node["layout_seconds"] for node in softmaxes)]

    assert min(spent(1, 1)) > 0
    assert spent(3, 4) == pytest.approx(spent(1, 1), rel=0.01)


def test_masks_that_differ_are_not_shared(tmp_path):
    g, shape = graph(), (3, 2, 40, 40)
    visible = g.input(padding(shape))
    for fill in FILLS[:-1]:
        for diagonal in (0, 1):
            ones = g.op("ConstantOfShape", g.constant(shape[-2:]), value=None)
            band = g.op("Trilu", g.op("Add", ones, number(g, fill)), g.constant(diagonal + 1))
            g.result("Softmax", g.op("Where", visible, g.op("Add", scores(g, shape), band), number(g, fill)))
    assert_on_device(check(g, tmp_path, *DEVICE))


def activations(g, *shape):
    return g.input(g.rng.normal(size=shape), F)


def onnx_attention(g, tokens):
    shape = (3, 4, tokens, tokens)
    for mask in [padding(shape) & causal(shape), bias(padding(shape) & causal(shape), -1e9)]:
        for kv_heads in (4, 2):
            keys, values = (activations(g, 3, kv_heads, tokens, 16) for _ in "kv")
            g.result("Attention", activations(g, 3, 4, tokens, 16), keys, values, g.input(mask))
    g.result("Attention", *(activations(g, 1, 4, tokens, 16) for _ in "qkv"), is_causal=1)


def key_mask(g, tokens):
    return g.input(padding((3, tokens)), np.int32)


def packed_attention(g, tokens):
    for unidirectional in (0, 1):
        weights = [number(g, g.rng.normal(size=shape) / 6) for shape in [(32, 96), (96,)]]
        operands = [activations(g, 3, tokens, 32), *weights, key_mask(g, tokens)]
        g.result("Attention", *operands, domain=MICROSOFT, num_heads=2, unidirectional=unidirectional)


def multi_head_attention(g, tokens):
    for fill in (-1e4, LOWEST):
        operands = [*(activations(g, 3, tokens, 32) for _ in "qkv"), "", key_mask(g, tokens)]
        g.result("MultiHeadAttention", *operands, domain=MICROSOFT, num_heads=2, mask_filter_value=fill)


def group_query_attention(g, tokens):
    for past, fresh, window in [(0, tokens, -1), (0, tokens, 7), (tokens, 1, -1), (9, tokens, -1)]:
        qkv = [activations(g, 1, fresh, heads * 16) for heads in (6, 2, 2)]
        cache = [activations(g, 1, 2, past, 16) if past else "" for _ in "kv"]
        lengths = [g.input([past + fresh - 1], np.int32), g.constant(past + fresh, np.int32)]
        options = {"num_heads": 6, "kv_num_heads": 2, "local_window_size": window}
        g.result("GroupQueryAttention", *qkv, *cache, *lengths, outputs=3, domain=MICROSOFT, **options)


@pytest.mark.parametrize("device", ["z16", "z17"])
@pytest.mark.parametrize(
    "add", [onnx_attention, packed_attention, multi_head_attention, group_query_attention]
)
def test_fused_operators(add, device, tmp_path):
    g = graph()
    for tokens in (5, 70):
        add(g, tokens)
    report = check(g, tmp_path, *DEVICE, "--device", device, atol=0.02)
    assert report["range_violations"] == report["saturated"] == 0
    log = run_graph(
        g, tmp_path, *DEVICE, "--device", device, "--mode", "timing", "--log-level", "debug"
    ).message
    softmaxes = [line for line in log.splitlines() if "Softmax for" in line]
    assert len(softmaxes) == len(g.nodes) and all("on the device: " in line for line in softmaxes)
