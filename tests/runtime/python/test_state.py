"""State that a session keeps, tokens that stream, and the capacity study."""

import warnings

import nnpa_sim
import numpy as np
import pytest
from decoders import Decoder, logits_without_a_cache, oracle, save_decoder, step_inputs
from onnx import parser

TEXT = [(7 * k * k + 3) % 97 for k in range(80)]
KEYS = "past_key_values.1.key"


@pytest.fixture(scope="module")
def decoder(tmp_path_factory):
    return save_decoder(Decoder(), str(tmp_path_factory.mktemp("decoder") / "decoder.onnx"))


def step(session, tokens, past, **more):
    feed = {
        name: array
        for name, array in step_inputs(session.get_inputs(), tokens, past).items()
        if "past" not in name
    }
    (logits,) = session.run(None, feed | more)
    return logits[0]


def assert_close(got, want, limit):
    assert np.linalg.norm(got - want) <= limit * np.linalg.norm(want)


@pytest.mark.parametrize(("placement", "limit"), [("host", 1e-5), ("device", 0.01)])
def test_a_bound_cache_takes_steps_of_any_size(decoder, placement, limit):
    session = nnpa_sim.InferenceSession(decoder, placement=placement)
    session.bind_state()
    want, past = logits_without_a_cache(decoder, TEXT), 0
    for count in [3, 1, 1, 58, 1, 1, 14, 1]:
        assert_close(step(session, TEXT[past : past + count], past), want[past : past + count], limit)
        past += count
    other = oracle(decoder)
    assert_close(
        session.state(KEYS), other.run(["present.1.key"], step_inputs(other.get_inputs(), TEXT))[0], limit
    )
    with pytest.raises(nnpa_sim.InvalidError, match="bound as state"):
        session.run(["present.1.key"], {})


def test_a_state_can_be_read_given_and_reset(decoder):
    session = nnpa_sim.InferenceSession(decoder, placement="device")
    session.bind_state()
    first = step(session, TEXT[:5], 0)
    saved = {entry.name: session.state(entry.name) for entry in session.get_inputs() if "past" in entry.name}
    sixth = step(session, TEXT[5:6], 5)
    step(session, [1], 5, **saved)
    np.testing.assert_array_equal(step(session, TEXT[5:6], 5, **saved), sixth)
    assert saved[KEYS].shape[2] == 5 and session.state(KEYS).shape[2] == 6
    session.reset_state()
    np.testing.assert_array_equal(step(session, TEXT[:5], 0), first)


def test_simulate_goes_on_from_the_state(decoder):
    session = nnpa_sim.InferenceSession(decoder)
    session.bind_state()
    session.simulate(dims={"seq": 5, "total": 5})
    session.simulate(dims={"seq": 2, "total": 7})
    assert session.state(KEYS).shape[2] == 7
    with pytest.raises(nnpa_sim.InvalidError, match="bound state"):
        session.check()


def test_left_padding_in_the_caller_s_mask_is_kept(decoder):
    session = nnpa_sim.InferenceSession(decoder, placement="host")
    session.bind_state(batch=2)
    ids, mask = np.array([[0, 0, *TEXT[:4]], TEXT[:6]]), np.array([[0, 0, 1, 1, 1, 1], [1] * 6])
    positions = np.maximum(mask.cumsum(1) - 1, 0)
    for new in [slice(0, 4), slice(4, 5), slice(5, 6)]:
        feed = {
            "input_ids": ids[:, new],
            "attention_mask": mask[:, : new.stop],
            "position_ids": positions[:, new],
        }
        (logits,) = session.run(None, feed)
    assert_close(logits[:, 0], logits_without_a_cache(decoder, TEXT[:6])[[3, 5]], 1e-5)


def test_a_cache_that_is_not_appended_to_is_refused(tmp_path):
    session = nnpa_sim.InferenceSession(
        save_decoder(Decoder("GroupQueryAttention"), str(tmp_path / "genai.onnx"))
    )
    session.bind_state()
    step(session, TEXT[:4], 0)
    with pytest.raises(nnpa_sim.InvalidError, match="only appended to"):
        step(session, TEXT[4:5], 4, attention_mask=np.array([[1, 1, 1, 0, 0]]))
    assert session.state(KEYS).shape[2] == 4


def test_any_output_can_be_the_next_input():
    running_sum = parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17]>
        sum (float16[n] x, float16[2] before) => (float16[n] after, float16[n] y) {
            after = Add(before, x)
            y = Neg(after)
        }""").SerializeToString()
    session, x = nnpa_sim.InferenceSession(running_sum), np.array([1, 2], np.float16)
    session.bind_state({"before": "after"})
    with pytest.raises(nnpa_sim.InvalidError, match="no initial value"):
        session.run(None, {"x": x})
    session.bind_state({"before": "after"}, {"before": 10 * x})
    assert [session.run(["y"], {"x": x})[0].tolist() for _ in range(2)] == [[-11, -22], [-12, -24]]
    assert session.state("before").dtype == np.float16
    with pytest.raises(nnpa_sim.InvalidError, match="did you mean 'after'"):
        session.bind_state({"before": "aftr"})
    session.bind_state({})
    assert len(session.run(None, {"x": x, "before": x})) == 2


def test_tokens_stream_and_streams_do_not_disturb_each_other(decoder, tmp_path):
    session = nnpa_sim.InferenceSession(decoder, placement="host")
    stream = session.generate(np.array([TEXT[:5]]), 6, trace=tmp_path / "all.vcd")
    tokens = [next(stream)]
    assert stream.report()["generation"]["tokens"] == tokens and stream.logits.argmax() == tokens[0]
    assert len(list(session.generate(TEXT[:9], 3))) == 3 and not (tmp_path / "all.vcd").exists()
    tokens += stream
    assert tokens == logits_without_a_cache(decoder, TEXT[:5] + tokens[:-1])[4:].argmax(1).tolist()
    assert (tmp_path / "all.vcd").exists()

    assert list(nnpa_sim.generate(decoder, TEXT[:5], 6, placement="host", stop_ids=tokens[0])) == tokens[:1]
    again = session.generate(TEXT[:5], 6)
    assert list(again) == tokens and again.report()["generation"] == stream.report()["generation"]
    assert list(session.generate(TEXT[:5], stop_ids=tokens[0])) == tokens[:1]
    assert (
        list(nnpa_sim.InferenceSession(decoder, mode="timing").generate(prompt_tokens=4, new_tokens=2))
        == [None] * 2
    )
    with pytest.raises(nnpa_sim.InvalidError, match="one sequence of integers"):
        session.generate("Hello")


def test_simulate_warns_of_overload_and_of_too_few_requests(model):
    session = nnpa_sim.InferenceSession(model, mode="timing")
    with pytest.warns(UserWarning) as caught:
        assert session.simulate(arrival_rate=1e9)["shared_use"]["requests"] == 16
    assert [str(warning.message).split()[0] for warning in caught] == ["overload:", "too"]
    with warnings.catch_warnings(action="error"):
        session.simulate(arrival_rate=1000, requests=1000)


def test_capacity_and_sweeps_of_both_studies(model, decoder):
    found = nnpa_sim.InferenceSession(model).capacity(1e-4, batches=[4], cores=[2], rate=1e10)
    assert found["max_rate"] > 0 and (found["batch"], found["cores"], found["passed"]) == (4, 2, False)
    (row,) = nnpa_sim.sweep(model, {"cores": [2]}, p99=1e-4, batch=4)
    assert row["max_rate"] == found["max_rate"]
    (row,) = nnpa_sim.sweep(model, {"arrival_rate": [1e9]})
    assert row["error"] is None and row["warning"].startswith("overload")
    (row,) = nnpa_sim.sweep(decoder, {"prompt_tokens": [9]}, new_tokens=3)
    stream = nnpa_sim.InferenceSession(decoder).generate(prompt_tokens=9, new_tokens=3)
    assert len(list(stream)) == 3 and row["tokens_per_s"] == stream.report()["generation"]["tokens_per_s"]
