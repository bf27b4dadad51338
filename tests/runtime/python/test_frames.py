"""Strings, DataFrames, batch sizes and seeds."""

import nnpa_sim
import numpy as np
import pandas as pd
import pytest
from onnx import parser

HEADER = '<ir_version: 10, opset_import: ["": 21, "ai.onnx.ml": 1]>'


def session(graph):
    return nnpa_sim.InferenceSession(parser.parse_model(HEADER + graph).SerializeToString())


@pytest.mark.parametrize("dtype", [object, str, np.dtypes.StringDType()])
def test_strings_come_back_as_objects(dtype):
    words = [["Zürich", ""], ["a b", "東京"]]
    (got,) = session("g (string[n, 2] x) => (string[2, n] y) { y = Transpose(x) }").run(
        None, {"x": np.array(words, dtype)}
    )
    assert got.dtype == object
    assert got.T.tolist() == words


def test_strings_and_numbers_are_not_mixed_up():
    words = session("g (string[n] x) => (string[n] y) { y = Identity(x) }")
    with pytest.raises(nnpa_sim.InvalidError, match="holds None, which is no string"):
        words.run(None, {"x": np.array(["a", None])})
    with pytest.raises(nnpa_sim.InvalidError, match="takes string"):
        words.run(None, {"x": [1.5]})


def test_class_names_that_look_like_numbers_stay_strings():
    scores = session("""g (float[n, 2] x) => (seq(map(string, float)) y) {
        y = ai.onnx.ml.ZipMap<classlabels_strings = ["0", "1"]>(x) }""")
    assert scores.run(None, {"x": np.float32([[0.25, 0.75]])}) == [[{"0": 0.25, "1": 0.75}]]


@pytest.mark.parametrize(
    "convert", [lambda frame: frame, pd.DataFrame.convert_dtypes, lambda frame: frame.astype("category")]
)
def test_a_data_frame_binds_by_name(convert):
    columns = session("""g (float[n, 1] amount, string[n] city, string[n, 1] zip, int64[n] count)
        => (float[n, 1] a, string[n] b, string[n, 1] c, int64[n] d) {
            a = Identity(amount)  b = Identity(city)  c = Identity(zip)  d = Identity(count) }""")
    frame = pd.DataFrame(
        {
            "When": pd.to_datetime(["2024-01-02", None]),
            "City": [None, "Lyon"],
            "Amount": [2.0, None],
            "zip": [8001, 69001],
            "count": [1, 2**60 + 1],
        },
        index=[9, 4],
    )
    with pytest.warns(UserWarning, match="the column 'When' is left out"):
        amount, city, code, count = columns.run(None, convert(frame))
    np.testing.assert_array_equal(amount, [[2], [np.nan]])
    assert (city.tolist(), code.tolist(), count.tolist()) == (
        ["", "Lyon"],
        [["8001"], ["69001"]],
        [1, 2**60 + 1],
    )


def test_a_data_frame_fills_a_matrix(model):
    dense, x = nnpa_sim.InferenceSession(model), np.random.default_rng(0).random((5, 64), np.float32)
    assert np.array_equal(dense.run(["y"], pd.DataFrame(x))[0], dense.run(["y"], {"x": x})[0])
    assert dense.simulate(pd.DataFrame(x))["simulated"] == dense.simulate(batch=5)["simulated"]


def test_the_seed_of_a_run():
    noise = session("g () => (float[8] y) { y = RandomNormal<shape = [8]>() }")
    first, again, other = (noise.run(None, {}, seed=seed)[0] for seed in (1, 1, 2))
    assert np.array_equal(first, again) and (first != other).all()
    assert noise.check(seed=2)["passed"]


def test_a_shape_error_names_the_dimension_that_defaulted():
    with pytest.raises(nnpa_sim.InvalidError, match="the dimension 'k'"):
        session("g (float[1, k] x, float[3, 2] w) => (float[1, 2] y) { y = MatMul(x, w) }").simulate()
