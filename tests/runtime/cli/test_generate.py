"""`nnpa-sim generate`, against ONNX Runtime's logits for the whole text."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import pytest
from cli_support import DEMO, nnpa_sim, refusal, relative_error, report
from decoders import LAYERS, POSITIONS, Decoder, logits_without_a_cache, save_decoder
from onnx import helper

PROMPT = [5, 17, 90, 3, 41]
IDS = ["--prompt-ids", ",".join(map(str, PROMPT))]
# They pass the end of one stick of keys, and of one padded plan.
NEW = 66
GQA = "GroupQueryAttention"
# For each form: whether its cache stays tiled, and whether one plan serves many lengths.
FORMS = {
    "grouped": (Decoder(), True, True),
    "all_heads": (Decoder(kv_heads=4), True, True),
    "one_head": (Decoder(kv_heads=1), True, True),
    "tile": (Decoder(repeats_with="Tile"), True, True),
    "wide_heads": (Decoder(head=80), True, True),
    "window": (Decoder(window=7), True, True),
    "alibi": (Decoder(alibi=True), True, True),
    "softcap": (Decoder(softcap=True), True, True),
    "cache_position": (Decoder(positions="cache_position"), True, True),
    "made_up_names": (Decoder(names_outputs=False), True, True),
    "attention": (Decoder("Attention", window=9), True, True),
    "genai": (Decoder(GQA), True, True),
    "genai_window": (Decoder(GQA, window=7), True, True),
    "positions_from_length": (Decoder(positions="length"), True, False),
    "no_mask": (Decoder(mask_rank=0), True, False),
    "four_axis_mask": (Decoder(mask_rank=4), True, False),
    "peeks": (Decoder(peeks=True), True, False),
    "stacked": (Decoder(stacked=True), False, False),
}


def generate(model, *options, new=NEW):
    """The report, the logits of each step, and the number of plans."""
    words = ["--new-tokens", new, "--output-dir", "out", "--json", "-", "--log-level", "info"]
    done = nnpa_sim("generate", model, *IDS, *words, *options)
    return json.loads(done.stdout), np.load("out/output_0.npy"), done.stderr.count("info: planned")


def worst_error(model, found, logits):
    want = logits_without_a_cache(model, PROMPT + found["generation"]["tokens"][:-1])[len(PROMPT) - 1 :]
    assert found["generation"]["tokens"] == logits.argmax(1).tolist()
    return max(relative_error(*step) for step in zip(logits, want, strict=True))


@pytest.mark.parametrize("name", FORMS)
def test_each_step_has_the_logits_of_the_whole_text(name):
    form, stays_tiled, shares_plans = FORMS[name]
    model = save_decoder(form)
    found, logits, plans = generate(model, "--placement", "host")
    assert worst_error(model, found, logits) < 1e-5
    assert plans == (3 if shares_plans else NEW)
    for device in ["z16", "z17"]:
        found, logits, _ = generate(model, "--placement", "device", "--device", device)
        assert worst_error(model, found, logits) < 0.02
        assert found["range_violations"] == 0
        if form.attention == "spelled":
            assert any("stays tiled" in node["reason"] for node in found["nodes"]) == stays_tiled


def test_a_cache_in_half_precision_and_a_model_that_takes_single_tokens():
    for form, limit in [(Decoder(half_cache=True), 2e-3), (Decoder(single_tokens=True), 1e-5)]:
        found, logits, _ = generate(save_decoder(form), "--placement", "host", new=8)
        assert worst_error(save_decoder(Decoder(), "plain.onnx"), found, logits) < limit


def test_optimum_s_merged_model_takes_the_branch_for_its_step():
    plain = onnx.load(save_decoder(Decoder()))
    outputs = [output.name for output in plain.graph.output]

    def branch(prefix):
        body = onnx.compose.add_prefix_graph(plain.graph, prefix, rename_inputs=False)
        del body.input[:]
        return body

    choice = helper.make_node(
        "If", ["use_cache_branch"], outputs, then_branch=branch("with/"), else_branch=branch("without/")
    )
    flag = helper.make_tensor_value_info("use_cache_branch", onnx.TensorProto.BOOL, [1])
    graph = helper.make_graph([choice], "merged", [*plain.graph.input, flag], plain.graph.output)
    onnx.save(helper.make_model(graph, opset_imports=plain.opset_import, ir_version=10), "merged.onnx")
    found, logits, plans = generate("merged.onnx", "--placement", "host", new=5)
    assert worst_error("decoder.onnx", found, logits) < 1e-5 and plans == 2
    assert {node["name"].split("/")[0] for node in found["nodes"] if node["seconds"]} == {"with", "without"}


@pytest.mark.parametrize("stack", ["onnx-mlir", "onnx-mlir-2023"])
def test_the_compiler_s_stacks_pass_the_cache_in_and_out(stack):
    model = save_decoder(Decoder())
    found, logits, _ = generate(model, "--stack", stack, "--placement", "host", new=6)
    assert found["stack"] == stack and worst_error(model, found, logits) < 1e-5
    assert "GroupQueryAttention" in refusal(
        "generate", save_decoder(Decoder(GQA)), *IDS, "--stack", stack, status=3
    )


def test_every_mode_gives_the_same_tokens_and_times():
    model = save_decoder(Decoder(head=80))
    options = [model, *IDS, "--new-tokens", NEW, "--placement", "device", "--set", "memory.cache_bytes=1MiB"]
    full, timing, functional, lockstep = (
        report("generate", *options, "--mode", mode)["generation"]
        for mode in ["full", "timing", "functional", "lockstep"]
    )
    assert full == lockstep and functional["tokens"] == full["tokens"]
    assert timing == full | {"tokens": []}
    assert full["later_tokens"]["dram_bytes"] > 0


def test_the_figures_add_up_and_one_trace_has_them_all():
    model = save_decoder(Decoder())
    options = [model, *IDS, "--new-tokens", 4, "--placement", "device", "--batch", 3]
    found = report("generate", *options, "--trace", "all.vcd", "--trace", "all.json")
    made = found["generation"]
    assert made == report("generate", *options)["generation"]
    assert len(made["tokens"]) == 4 and len(made["token_s"]) == 3
    assert made["tokens_per_s"] == pytest.approx(3 * 3 / sum(made["token_s"]))
    total = found["simulated"]["total_s"]
    assert made["first_token_s"] + sum(made["token_s"]) == pytest.approx(total)
    assert sum(node["seconds"] for node in found["nodes"]) == pytest.approx(total)
    for trace in ["all.vcd", "all.json"]:
        assert report("analyze", trace)["total"]["total_s"] == pytest.approx(total)


def test_a_token_converts_only_its_own_keys_and_values():
    """Where the cache is passed in and out, the conversions grow with it."""

    def layout_s(form, prompt):
        options = ["--prompt-tokens", prompt, "--new-tokens", 2, "--placement", "device", "--mode", "timing"]
        return report("generate", save_decoder(form), *options)["generation"]["later_tokens"]["layout_s"]

    form = Decoder(kv_heads=4, head=64)
    kept, passed = (layout_s(each, 1000) - layout_s(each, 40) for each in (form, replace(form, stacked=True)))
    cells = 960 * LAYERS * 2 * 4 * 64
    assert passed > cells * 82.5e-12 > 20 * kept


def test_the_last_position_is_reached_and_the_next_is_an_error():
    model = save_decoder(Decoder())
    most = POSITIONS - len(PROMPT) + 1
    assert worst_error(model, *generate(model, "--placement", "host", new=most)[:2]) < 1e-5
    message = refusal("generate", model, *IDS, "--new-tokens", most + 1, "--trace", "no.vcd")
    assert f"new token {most + 1}" in message and "out of range" in message
    assert not Path("no.vcd").exists()


def test_stops_at_a_stop_token_and_makes_up_a_prompt_from_the_seed():
    model = save_decoder(Decoder())
    tokens = report("generate", model, "--prompt-ids", str(PROMPT))["generation"]["tokens"]
    stopped = report("generate", model, *IDS, "--stop-ids", tokens[3])["generation"]["tokens"]
    assert len(tokens) == 32 and stopped == tokens[: tokens.index(tokens[3]) + 1]
    made_up = [
        report("generate", model, "--prompt-tokens", 9, "--seed", seed)["generation"] for seed in (1, 1, 2)
    ]
    assert made_up[0] == made_up[1] != made_up[2] and made_up[0]["prompt_tokens"] == 9


def test_keys_too_large_for_the_device_send_attention_to_the_host():
    proto = onnx.load(save_decoder(Decoder()))
    # The first layer's keys grow as much as its queries shrink, which leaves the scores as they were.
    products = [node for node in proto.graph.node if node.op_type == "MatMul"]
    for node, factor in zip(products, (2.0**-36, 2.0**36), strict=False):
        weights = next(tensor for tensor in proto.graph.initializer if tensor.name == node.input[1])
        weights.CopyFrom(
            onnx.numpy_helper.from_array(
                onnx.numpy_helper.to_array(weights) * np.float32(factor), weights.name
            )
        )
    onnx.save(proto, "large.onnx")
    found, logits, _ = generate("large.onnx", "--placement", "device", new=6)
    assert found["range_violations"] > 0 and worst_error("decoder.onnx", found, logits) < 0.02


def edited(change):
    proto = onnx.load(save_decoder(Decoder()))
    change(proto.graph)
    onnx.save(proto, "edited.onnx")
    return "edited.onnx"


def drop_presents(graph):
    del graph.output[:-1]


def give_only_new_rows(graph):
    grown = {node.output[0]: node.input[-1] for node in graph.node if node.op_type == "Concat"}
    for node in graph.node:
        if node.output[0].startswith("present"):
            node.input[0] = grown[node.input[0]]


def fix_length(graph):
    for entry in graph.input:
        if "past" in entry.name:
            entry.type.tensor_type.shape.dim[2].dim_value = 128


def add_encoder(graph):
    graph.input.append(
        helper.make_tensor_value_info("encoder_hidden_states", onnx.TensorProto.FLOAT, [1, 3, 8])
    )


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (drop_presents, "no output continues the input 'past_key_values.0.key'"),
        (give_only_new_rows, "no output continues"),
        (fix_length, "fixed length"),
        (add_encoder, "'encoder_hidden_states'"),
        (lambda graph: graph.output.pop(), "no logits"),
        (lambda graph: graph.output.pop(0), "'past_key_values.0.value'"),
    ],
)
def test_explains_a_model_that_it_cannot_drive(change, words):
    assert words in refusal("generate", edited(change), *IDS, status=3)


def test_takes_an_input_that_is_the_same_at_every_step():
    np.save("encoded.npy", np.zeros((1, 3, 8), np.float32))
    given = report("generate", edited(add_encoder), *IDS, "--input", "encoder_hidden_states=encoded.npy")
    assert given["generation"] == report("generate", "decoder.onnx", *IDS)["generation"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "give one prompt"),
        ([*IDS, "--prompt-tokens", 3], "give one prompt"),
        (["--prompt-ids", "1,-2"], "--prompt-ids"),
        (["--prompt-ids", "1,97"], "the prompt: node"),
        ([*IDS, "--new-tokens", 0], "--new-tokens"),
    ],
)
def test_bad_usage_is_named(arguments, words):
    assert words in refusal("generate", save_decoder(Decoder()), *arguments)
    assert "no decoder of tokens" in refusal("generate", DEMO, *IDS, status=3)
