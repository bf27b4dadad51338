"""The random operators: their distributions, and what the seed decides."""

import numpy as np
import onnx
import pytest
from harness import Graph, nnpa_sim, run_graph, save_tensors
from onnx import TensorProto, helper
from scipy import stats

COUNT = 20_000
# The seeds are fixed, so a test that passes once always does.
UNLIKELY = 1e-3


def graph():
    return Graph(17, np.random.default_rng(0))


@pytest.mark.parametrize("dtype", [TensorProto.FLOAT, TensorProto.DOUBLE])
def test_distributions(dtype, tmp_path):
    g = graph()
    like = g.constant(np.zeros(COUNT, helper.tensor_dtype_to_np_dtype(dtype)))
    g.result("RandomNormal", shape=[COUNT], dtype=dtype, mean=3.0, scale=2.0)
    g.result("RandomNormalLike", like)
    g.result("RandomUniform", shape=[COUNT], dtype=dtype, low=-1.0, high=4.0)
    g.result("RandomUniformLike", like)
    drawn = run_graph(g, tmp_path).outputs
    for x, law in zip(
        drawn, [stats.norm(3, 2), stats.norm(), stats.uniform(-1, 5), stats.uniform()], strict=True
    ):
        assert x.dtype == helper.tensor_dtype_to_np_dtype(dtype)
        assert stats.kstest(x, law.cdf).pvalue > UNLIKELY
    # Neither two nodes nor two neighbouring elements go together.
    correlations = np.corrcoef([*drawn, *(np.roll(x, 1) for x in drawn)]) - np.eye(8)
    assert np.abs(correlations).max() < 4 / np.sqrt(COUNT)


def test_bernoulli_and_multinomial(tmp_path):
    g, shares = graph(), np.array([0.5, 0, 0.2, 0.3])
    g.result("Bernoulli", g.input(np.tile(np.float32([0, 0.3, 1]), (COUNT, 1))), dtype=TensorProto.BOOL)
    g.result(
        "Multinomial",
        g.input([[np.log(0.5) + 99, -np.inf, np.log(0.2) + 99, np.log(0.3) + 99]], np.float32),
        sample_size=COUNT,
    )
    hits, classes = run_graph(g, tmp_path).outputs
    assert (hits.dtype, classes.dtype) == (bool, np.int32)
    assert not hits[:, 0].any() and hits[:, 2].all()
    assert stats.binomtest(int(hits[:, 1].sum()), COUNT, 0.3).pvalue > UNLIKELY
    counts = np.bincount(classes[0])
    assert counts[1] == 0
    assert stats.chisquare(counts[shares > 0], COUNT * shares[shares > 0]).pvalue > UNLIKELY


def test_only_the_seed_decides(tmp_path):
    g = graph()
    g.result("RandomNormal", shape=[COUNT])
    (first,) = run_graph(g, tmp_path, "--seed", "4").outputs
    for options in (
        ["--threads", "1"],
        ["--mode", "functional"],
        ["--repeat", "2", "--check"],
        ["--stack", "onnx-mlir"],
    ):
        run = run_graph(g, tmp_path, "--seed", "4", *options)
        assert run.status == 0 and np.array_equal(run.outputs[0], first)
    assert (run_graph(g, tmp_path, "--seed", "5").outputs[0] != first).all()


def test_each_trip_of_a_loop_draws_anew(tmp_path):
    g, info = graph(), helper.make_tensor_value_info
    body = helper.make_graph(
        [
            helper.make_node("RandomUniform", [], ["drawn"], shape=[2], seed=1.0),
            helper.make_node("Identity", ["go"], ["on"]),
        ],
        "body",
        [info("trip", TensorProto.INT64, []), info("go", TensorProto.BOOL, [])],
        [info("on", TensorProto.BOOL, []), info("drawn", TensorProto.FLOAT, [2])],
    )
    g.result("Loop", g.constant(6), g.constant(True), body=body)
    g.result("RandomUniform", shape=[3])
    assert len(np.unique(np.concatenate([x.ravel() for x in run_graph(g, tmp_path).outputs]))) == 15


@pytest.mark.parametrize(("gain", "stored", "status"), [(0, 0, 0), (0, 1, 1), (1, 0, 3)])
def test_verify_judges_only_outputs_that_the_draws_do_not_change(gain, stored, status, tmp_path):
    g = graph()
    g.result("Mul", g.op("RandomNormal", shape=[4]), g.input(gain, np.float32))
    onnx.save(g.model(), tmp_path / "model.onnx")
    save_tensors(tmp_path / "test_data_set_0", "input", g.feeds)
    save_tensors(tmp_path / "test_data_set_0", "output", {g.outputs[0]: np.full(4, stored, np.float32)})
    assert nnpa_sim("verify", tmp_path).returncode == status
