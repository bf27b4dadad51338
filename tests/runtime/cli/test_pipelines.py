"""scikit-learn pipelines, as skl2onnx exports them by default, score a CSV file as scikit-learn does."""

import os
import sys

import numpy as np
import pandas as pd
import pytest
from cli_support import ROOT, nnpa_sim, report
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

sys.path.insert(0, str(ROOT / "docs/examples"))
from make_fraud import NUMBERS, WORDS, payments, train

CLASSIFIERS = {
    "mlp": MLPClassifier((64, 64), max_iter=500, random_state=0),
    "linear": LogisticRegression(),
    "forest": RandomForestClassifier(15, max_depth=6, random_state=0),
    "boosting": GradientBoostingClassifier(n_estimators=20, random_state=0),
    "svm": SVC(),
}


def scored(*options):
    nnpa_sim("run", "fraud.onnx", "--input", "payments.csv", "--output-csv", "scores.csv", *options)
    return pd.read_csv("scores.csv")


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_predictions(kind):
    pipeline, table = train(CLASSIFIERS[kind], "fraud.onnx"), payments(300, seed=1)
    table.loc[7, "city"] = "Oslo"
    table.to_csv("payments.csv", index=False)
    features = table[NUMBERS + WORDS]
    # The export scales in float32, which can move a value across a tree's threshold. So the probabilities
    # are held to those of the same file in ONNX Runtime.
    feed = {name: features[[name]].to_numpy() for name in features}
    probabilities = pd.DataFrame(onnxruntime.InferenceSession("fraud.onnx").run(None, feed)[1])
    for placement, tolerance in [("host", 1e-5), ("auto", 0.01)]:
        scores = scored("--placement", placement)
        assert scores.iloc[:, 0].tolist() == pipeline.predict(features).tolist()
        if kind != "svm":
            assert list(scores) == ["output_label", "output_probability_fraud", "output_probability_genuine"]
            np.testing.assert_allclose(scores.iloc[:, 1:], probabilities, atol=tolerance)


def test_compare_counts_and_lists_the_rows_that_flip():
    train(CLASSIFIERS["mlp"], "fraud.onnx")
    payments(2000, seed=1).to_csv("payments.csv", index=False)
    exact, rounded = (
        scored("--placement", placement).iloc[:, 2].to_numpy() for placement in ("host", "device")
    )
    # Halfway between the two scores of the row that moves most.
    worst = np.abs(exact - rounded).argmax()
    threshold = (exact[worst] + rounded[worst]) / 2
    flipped = np.flatnonzero((exact >= threshold) != (rounded >= threshold)).tolist()

    arguments = [
        "compare",
        "fraud.onnx",
        "--input",
        "payments.csv",
        "--threshold",
        threshold,
        "--error-range=no",
    ]
    figures = report(*arguments)
    labels, scores = figures["paths"][1]["outputs"]
    assert (figures["placement"], labels["rows"], scores["decisions"]) == ("device", 2000, 2000)
    assert scores["decisions_flipped"] == len(flipped)
    assert [flip["row"] for flip in scores["flipped"]] == flipped
    shown = nnpa_sim(*arguments).stdout
    assert "placement device" in shown
    assert ["fp16", "output_probability", "0", str(flipped[0])] in [
        line.split()[:4] for line in shown.splitlines()
    ]
