"""Random single-node cases for ai.onnx.ml, spelled as scikit-learn's converter spells them."""

from collections import defaultdict
from typing import Any

import numpy as np
from harness import ML, Graph
from operator_cases import Generator

FEATURES = 5


def reals(g: Graph, count: int) -> list[float]:
    return g.rng.normal(0, 1, count).tolist()


def rows(g: Graph, *dtypes: Any) -> np.ndarray:
    """Quarters, so that some features equal a threshold."""
    return (g.rng.integers(-10, 11, (g.pick([1, 3, 40]), FEATURES)) / 4).astype(
        g.pick(dtypes or [np.float32])
    )


def any_rows(g: Graph) -> np.ndarray:
    return rows(g, np.float32, np.float32, np.float64, np.int64)


def preprocessing(g: Graph, op: str) -> None:
    x, count = rows(g), g.pick([1, FEATURES])
    attributes: dict[str, Any] = {}
    if op == "Scaler":
        x, attributes = any_rows(g), {"offset": reals(g, count), "scale": reals(g, count)}
    elif op == "Normalizer":
        x, attributes = any_rows(g), {"norm": g.pick(["MAX", "L1", "L2"])}
    elif op == "Binarizer":
        attributes = {"threshold": g.pick([None, 0.5])}
    elif op == "Imputer" and g.chance():
        x[x > 1] = missing = g.pick([np.nan, 0.0])
        attributes = {"imputed_value_floats": reals(g, count), "replaced_value_float": missing}
    elif op == "Imputer":
        x, attributes = (
            rows(g, np.int64),
            {"imputed_value_int64s": list(range(count)), "replaced_value_int64": -1},
        )
    elif op == "OneHotEncoder":
        x, attributes = any_rows(g), {"cats_int64s": [1, -2, 0, 7]}
    elif op == "LabelEncoder":
        keys = g.pick([("keys_int64s", np.int64), ("keys_floats", np.float32)])
        x, attributes = rows(g, keys[1]), {keys[0]: np.array([2, -1, 0], keys[1]).tolist()}
        attributes |= g.pick(
            [{"values_int64s": [5, 6, 7]}, {"values_floats": reals(g, 3), "default_float": 9.0}]
        )
    g.result(op, g.input(x), domain=ML, **attributes)


def array_feature_extractor(g: Graph, op: str) -> None:
    x, indices = any_rows(g), g.rng.integers(0, FEATURES, g.pick([[1], [3], [2, 2]]))
    g.result(op, g.input(x if g.chance(0.7) else x[0]), g.operand(indices), domain=ML)


def feature_vectorizer(g: Graph, op: str) -> None:
    x, count = any_rows(g), g.between(1, 3)
    widths = [g.between(3, 7) for _ in range(count)]
    g.result(op, *(g.input(x + i) for i in range(count)), domain=ML, inputdimensions=widths)


def linear_model(g: Graph, op: str) -> None:
    count = g.between(2, 4)
    attributes: dict[str, Any] = {"coefficients": reals(g, count * FEATURES), "intercepts": reals(g, count)}
    if op == "LinearRegressor":
        g.result(op, g.input(rows(g)), domain=ML, targets=count, **attributes)
        return
    attributes["post_transform"] = g.pick(["NONE", "LOGISTIC", "SOFTMAX", "SOFTMAX_ZERO"])
    g.result(
        op, g.input(any_rows(g)), domain=ML, outputs=2, classlabels_ints=range(3, 3 + count), **attributes
    )


def forest(g: Graph, votes: str, targets: int, low: float, high: float) -> dict[str, Any]:
    """Each leaf has a weight between `low` and `high` for every target."""
    lists: dict[str, list[Any]] = defaultdict(list)

    def append(prefix: str, **entries: Any) -> None:
        for name, entry in entries.items():
            lists[f"{prefix}_{name}"].append(entry)

    for tree in range(g.between(1, 11)):
        size, node = 1, 0
        while node < size:
            splits = size < 25 and g.chance(0.9 if node == 0 else 0.55)
            mode = "BRANCH_" + g.pick(["LEQ", "LEQ", "LT", "GTE", "GT", "EQ", "NEQ"]) if splits else "LEAF"
            append("nodes", treeids=tree, nodeids=node, modes=mode, values=g.between(-6, 6) / 4)
            append("nodes", featureids=g.between(0, FEATURES - 1), missing_value_tracks_true=g.between(0, 1))
            append("nodes", truenodeids=size if splits else 0, falsenodeids=size + 1 if splits else 0)
            for target in range(0 if splits else targets):
                append(votes, treeids=tree, nodeids=node, ids=target, weights=g.rng.uniform(low, high))
            size, node = size + 2 * splits, node + 1
    return lists


def tree_ensemble(g: Graph, op: str) -> None:
    x, count = rows(g, np.float32, np.float64), g.between(1, 4)
    x[x > 2] = np.nan
    base = reals(g, count) if g.chance() else None
    attributes: dict[str, Any]
    if op == "TreeEnsembleRegressor":
        attributes = forest(g, "target", count, -1, 1) | {"n_targets": count, "base_values": base}
        attributes["aggregate_function"] = g.pick(["SUM", "AVERAGE", "MIN", "MAX"])
        g.result(op, g.input(x), domain=ML, **attributes)
        return
    if count == 1:  # A random forest of two classes.
        attributes = forest(g, "class", 1, 0, 0.2) | {"post_transform": "NONE"}
    elif count == 2:  # Boosting with two classes.
        attributes = forest(g, "class", 1, -1, 0.5) | {
            "post_transform": "LOGISTIC",
            "base_values": reals(g, 1),
        }
        attributes["class_weights"][0] = -0.5
    else:
        transform = g.pick(["NONE", "SOFTMAX", "LOGISTIC"])
        attributes = forest(g, "class", count, -1, 1) | {"post_transform": transform, "base_values": base}
    g.result(
        op, g.input(x), domain=ML, outputs=2, classlabels_int64s=range(3, 3 + max(count, 2)), **attributes
    )


def support_vectors(g: Graph, op: str) -> None:
    classes = g.between(2, 4)
    owned, pairs = [g.between(1, 4) for _ in range(classes)], classes * (classes - 1) // 2
    attributes: dict[str, Any] = {
        "kernel_type": g.pick(["LINEAR", "POLY", "RBF", "SIGMOID"]),
        "kernel_params": [0.1, 0.5, 3.0],
        "support_vectors": reals(g, sum(owned) * FEATURES),
    }
    if op == "SVMRegressor":
        attributes |= {"coefficients": reals(g, sum(owned)), "rho": reals(g, 1), "one_class": g.between(0, 1)}
        g.result(op, g.input(rows(g)), domain=ML, n_supports=sum(owned), **attributes)
        return
    attributes |= {"coefficients": reals(g, sum(owned) * (classes - 1)), "rho": reals(g, pairs)}
    if g.chance():
        attributes |= {"prob_a": [-0.5] * pairs, "prob_b": reals(g, pairs)}
    attributes |= {"vectors_per_class": owned, "classlabels_ints": range(3, 3 + classes)}
    g.result(op, g.input(rows(g)), domain=ML, outputs=2, **attributes)


ML_GENERATORS: dict[str, Generator] = {
    op: generator
    for generator, ops in {
        preprocessing: "Scaler Normalizer Binarizer Imputer OneHotEncoder LabelEncoder",
        array_feature_extractor: "ArrayFeatureExtractor",
        feature_vectorizer: "FeatureVectorizer",
        linear_model: "LinearClassifier LinearRegressor",
        tree_ensemble: "TreeEnsembleClassifier TreeEnsembleRegressor",
        support_vectors: "SVMClassifier SVMRegressor",
    }.items()
    for op in ops.split()
}
