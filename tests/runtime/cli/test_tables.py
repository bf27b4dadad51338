"""CSV files in and out, and the sizes of generated inputs."""

import csv
from pathlib import Path

import numpy as np
import pytest
from cli_support import constant, identity_model, nnpa_sim, outputs, refusal, report, save_model, value
from onnx import TensorProto, helper

COLUMNS = {"unit_price": TensorProto.FLOAT, "count": TensorProto.INT32, "City": TensorProto.STRING}
CLEAN = 'unit_price,count,City\n1234.5,1200,Zürich\n,-3,"Austin, TX"\n0.25,0,\n'
WANTED = [[[1234.5], [np.nan], [0.25]], [[1200], [-3], [0]], [["Zürich"], ["Austin, TX"], [""]]]


def columns_model():
    return save_model(
        [helper.make_node("Identity", [name], [f"same_{name}"]) for name in COLUMNS],
        [value(name, [None, 1], dtype) for name, dtype in COLUMNS.items()],
        [value(f"same_{name}", None, dtype) for name, dtype in COLUMNS.items()],
    )


def table(content, path="table.csv"):
    Path(path).write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (CLEAN, []),
        ("\ufeff" + CLEAN.replace("\n", "\r\n"), []),
        (CLEAN.replace("\n", "\r").rstrip(), []),
        ("Payments,,\nExported on 3 May,,\n,,\n" + CLEAN + ",,\n,,\n", []),
        (CLEAN.replace("\n", ",,\n\n"), []),
        (
            "CITY, note ,Count,Unit Price\n"
            'Zürich,"two\nlines",1200.0,"1,234.50"\n"Austin, TX",5" disk,-3,NA\n,x,0,+.25',
            [],
        ),
        ("sep=;\nunit_price;count;City\n1.234,5;1.200;Zürich\n#N/A;\u22123;Austin, TX\n0,25;0;\n", []),
        (
            "unit_price\tcount\tCity\n1\u202f234,5\t1\u00a0200\tZürich\n\t-3\tAustin, TX\n2,5E-1\tFALSE\t\n",
            [],
        ),
        (
            'unit_price,count,City\n"$1,234.50",1200,Zürich\n,(3),"Austin, TX"\n'
            "$0.25 ,0,\n1234.75,1197,Total\n",
            [],
        ),
        ("unit_price;count;City\n1234,5\u00a0€;1200;Zürich\n;3-;Austin, TX\n0,25 €;0;\n", []),
        (CLEAN.encode("cp1252"), ["--encoding", "windows-1252"]),
        (CLEAN.encode("utf-16"), ["--encoding", "UTF-16"]),
    ],
)
def test_files_as_they_are_saved(content, options):
    got = outputs(columns_model(), "--input", table(content), *options)
    for column, want in zip(got, WANTED, strict=True):
        np.testing.assert_array_equal(column, want)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("0.25", "25%"), "line 4, column 1 ('unit_price'): '25%' is not a plain number"),
        (
            CLEAN.replace("0.25", '"0,25"'),
            "line 4, column 1 ('unit_price'): '0,25' does not have the decimal",
        ),
        (
            CLEAN.replace("0.25", "€1").replace("1234.5", "$2"),
            "line 4, column 1 ('unit_price'): '€1' is in another",
        ),
        (CLEAN.replace("-3", "--3"), "'--3' is not a plain number"),
        (CLEAN.replace("0.25", "1e39"), "line 4, column 1 ('unit_price'): '1e39' does not fit float32"),
        (CLEAN.replace("-3", ""), "line 3, column 2 ('count'): the value is missing"),
        (CLEAN.replace("-3", "2.5"), "line 3, column 2 ('count'): '2.5' is not an exact integer"),
        (CLEAN.replace("-3", "1.23457E+11"), "'1.23457E+11' is not an exact integer"),
        (CLEAN.replace("-3", "3000000000"), "line 3, column 2 ('count'): '3000000000' does not fit int32"),
        (CLEAN.replace('"', ""), "line 3, column 4: the row has 4 cells, and the table has 3 columns"),
        (CLEAN.replace('TX"', "TX"), "line 3, column 3: the quote is never closed"),
        (CLEAN.replace("Zürich", '"a\nb"') + "\n1,2\n", "line 7, column 3 ('City'): the row has 2 cells"),
        (CLEAN.replace("count", "cout"), "no column has the name of the input 'count'; did you mean 'cout'?"),
        ("unit_price,count,city,CITY\n1,2,a,b\n", "'city', 'CITY' all have the name of the input 'City'"),
        ("unit_price;count;City\n1.234;2;a\n", "line 2, column 1 ('unit_price'): the mark in '1.234' may"),
        (CLEAN.encode("cp1252"), "line 2, column 3 ('City'): the text is not UTF-8"),
        (CLEAN.encode("utf-16"), "--encoding"),
        (CLEAN.partition("\n")[0], "no rows of data"),
        (b"PK\x03\x04" + bytes(30), "not a CSV table"),
        ("", "empty"),
    ],
)
def test_faults_are_placed_and_named(content, message):
    assert message in refusal("run", columns_model(), "--input", table(content))


@pytest.mark.parametrize(("mark", "want"), [("point", 1.25), ("comma", 1250)])
def test_the_user_settles_a_doubtful_mark(mark, want):
    given = table("unit_price;count;City\n1.250;2;a\n")
    assert outputs(columns_model(), "--input", given, "--decimal", mark)[0] == want


@pytest.mark.parametrize(
    ("content", "note"),
    [
        ("a,b,c\n1,2,3\n4,5,6\n", ""),
        ("1,2,3\n4,5,6\n", "line 1 is read as data"),
        ("0,1,2\n1,2,3\n4,5,6\n", ""),
        (",0,1,2\n0,1,2,3\n1,4,5,6\n", "the column number 1 is left out"),
        (
            "a,b,c,label\n1,2,3,0\n4,5,6,1\n",
            "the column 'label' is left out; the input 'x' got 'a', 'b', 'c'",
        ),
        ("ID,a,shop,b,c\n7,1,p,2,3\n8,4,q,5,6\n", "the columns 'ID', 'shop' are left out"),
        (
            "Report\n\na;b;c\n1,0;2,0;3,0\n;;\n4,0;5,0;6,0\n",
            "rows with no value at all are left out: 1, from line 5",
        ),
    ],
)
@pytest.mark.parametrize("prefix", ["", "x="])
def test_columns_fill_a_matrix_in_order(content, note, prefix):
    arguments = [identity_model(["N", 3]), "--input", prefix + table(content)]
    assert outputs(*arguments)[0].tolist() == [[1, 2, 3], [4, 5, 6]]
    said = nnpa_sim("run", *arguments).stderr
    assert note in said if note else said == ""


def test_named_columns_beside_a_matrix_and_a_file():
    inputs = [value("weight", ["N"]), value("x", ["N", 2]), value("gain", [])]
    nodes = [
        helper.make_node("Einsum", ["weight", "x"], ["a"], equation="n,nk->nk"),
        helper.make_node("Mul", ["a", "gain"], ["y"]),
    ]
    model = save_model(nodes, inputs, [value("y")])
    np.save("gain.npy", np.float32(10))
    (got,) = outputs(model, "--input", table("p,Weight,q\n1,2,3\n"), "--input", "gain=gain.npy")
    assert got.tolist() == [[20, 60]]


def test_a_table_of_the_wrong_size_is_explained():
    given = table("a,b\n1,2\n3,4\n")
    assert "the table has 2 columns" in refusal("run", identity_model(["N", 3]), "--input", given)
    assert "the table has 2 rows" in refusal("run", identity_model([1, 2]), "--input", given)
    assert "no column has the name" in refusal("run", identity_model(["N", 1]), "--input", given)


def test_results_come_back_row_by_row():
    nnpa_sim("run", columns_model(), "--input", table(CLEAN), "--output-csv", "out.csv")
    assert Path("out.csv").read_text() == (
        '\ufeffsame_unit_price,same_count,same_City\n1234.5,1200,Zürich\nNaN,-3,"Austin, TX"\n0.25,0,""\n'
    )


def test_text_stays_text():
    guarded = ["=1+1", "@SUM(A1)", "-x", "+1", "007", "3-4", "1e5", "4111111111111111"]
    plain = ["fraud", "12", "", " padded ", 'say "a"', "two\nlines"]
    np.save("x.npy", np.array(guarded + plain))
    shown = nnpa_sim(
        "run", identity_model(["N"], TensorProto.STRING), "--input", "x.npy", "--output-csv", "-"
    ).stdout
    assert [row[0] for row in csv.reader(shown.splitlines(True))] == [
        "y",
        *("'" + word for word in guarded),
        *plain,
    ]


def test_an_output_without_the_rows_is_left_out_and_the_input_is_kept():
    nodes = [
        helper.make_node("Neg", ["x"], ["y"]),
        helper.make_node("ReduceSum", ["x"], ["total"], keepdims=0),
    ]
    arguments = [
        "run",
        save_model(nodes, [value("x", ["N", 2])], [value("y"), value("total")]),
        "--input",
        table("1,2\n3,4"),
    ]
    done = nnpa_sim(*arguments, "--output-csv", "-")
    assert done.stdout == "y_0,y_1\n-1,-2\n-3,-4\n"
    assert "the output 'total' is left out" in done.stderr
    assert "already an input" in refusal(*arguments, "--output-csv", "table.csv")


@pytest.mark.parametrize("dtype", ["<U4", ">U4", "S8"])
def test_numpy_strings(dtype):
    words = np.array([["a", ""], ["\U0001f600é", "four"]])
    np.save("x.npy", np.asfortranarray(np.char.encode(words) if dtype == "S8" else words.astype(dtype)))
    assert outputs(identity_model(None, TensorProto.STRING), "--input", "x.npy")[0].tolist() == words.tolist()


def test_generated_strings_are_the_encoders_categories():
    encoder = helper.make_node(
        "OneHotEncoder", ["x"], ["y"], domain="ai.onnx.ml", cats_strings=["a", "b"], zeros=0
    )
    model = save_model([encoder], [value("x", ["N"], TensorProto.STRING)], [value("y")])
    assert outputs(model, "--batch", 40)[0].any(axis=0).all()


def test_categories_match_however_accents_are_composed_and_others_are_noted():
    encoder = helper.make_node(
        "OneHotEncoder", ["x"], ["y"], domain="ai.onnx.ml", cats_strings=["Zürich", "Lyon"]
    )
    model = save_model([encoder], [value("x", ["N"], TensorProto.STRING)], [value("y")])
    done = nnpa_sim("run", model, "--input", table("x\nZu\u0308rich\nlyon\n"), "--output-csv", "-")
    assert done.stdout == "y_0,y_1\n1,0\n0,0\n"
    assert "line 3, column 1 ('x'): 'lyon' is none of the model's categories" in done.stderr


def test_a_vector_is_a_column():
    np.save("x.npy", np.float32([1, 2, 3]))
    assert outputs(identity_model(["N", 1]), "--input", "x.npy")[0].tolist() == [[1], [2], [3]]
    assert "not the shape [3]" in refusal("run", identity_model(["N", 3]), "--input", "x.npy")


def test_batch_sizes_every_input():
    shapes = {"a": [None, 2], "b": ["rows", "width"], "c": [7, None, None], "d": [3]}
    nodes = [helper.make_node("Neg", [name], [name.upper()]) for name in shapes]
    model = save_model(
        nodes, [value(*entry) for entry in shapes.items()], [value(name.upper()) for name in shapes]
    )
    assert [y.shape for y in outputs(model, "--batch", 5, "--dim", "width=4")] == [
        (5, 2),
        (5, 4),
        (7, 5, 1),
        (3,),
    ]
    assert "'rows' is set to 4" in refusal("run", model, "--batch", 5, "--dim", "rows=4")
    assert "no generated input has an open" in refusal(
        "run", identity_model([1, 2], path="fixed.onnx"), "--batch", 5
    )

    swept = list(
        csv.DictReader(nnpa_sim("sweep", model, "--vary", "batch=1,5000", "--csv", "-").stdout.splitlines())
    )
    (large,) = (row for row in swept if row["batch"] == "5000")
    assert float(large["total_s"]) == report("run", model, "--batch", 5000)["simulated"]["total_s"]


@pytest.mark.parametrize("command", ["run", "plan", "compare"])
def test_a_shape_error_names_the_dimensions_that_defaulted(command):
    nodes = [helper.make_node("MatMul", ["x", "w"], ["y"])]
    model = save_model(nodes, [value("x", ["N", "features"])], [value("y")], [constant("w", np.ones((8, 2)))])
    assert "No size was given for the dimension 'features'" in refusal(command, model, "--batch", 2)
    assert "No size" not in refusal(command, model, "--batch", 2, "--dim", "features=3")


def test_the_head_size_of_a_cache_follows_from_the_attention():
    past = [value(name, ["batch", 2, "past", "kv_cache_dim"]) for name in ("past_key", "past_value")]
    operands = ["qkv", "", "", "past_key", "past_value", "lengths", "total"]
    attention = helper.make_node(
        "GroupQueryAttention",
        operands,
        ["mixed", "key", "value"],
        domain="com.microsoft",
        num_heads=4,
        kv_num_heads=2,
    )
    lengths = [constant("lengths", [1], np.int32), constant("total", 2, np.int32)]
    graph = helper.make_graph(
        [attention], "g", [value("qkv", ["batch", 1, 128]), *past], [value("key")], lengths
    )
    graph.value_info.append(value("mixed", ["batch", 1, 64]))
    Path("model.onnx").write_bytes(helper.make_model(graph).SerializeToString())
    assert outputs("model.onnx")[0].shape == (1, 2, 2, 16)
