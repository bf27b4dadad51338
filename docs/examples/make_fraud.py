"""Train a scikit-learn pipeline on made-up card payments, and write fraud.onnx and payments.csv.

It needs scikit-learn, skl2onnx and pandas.
"""

import numpy as np
import pandas as pd
from skl2onnx import to_onnx
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

NUMBERS, WORDS = ["amount", "hour"], ["channel", "city"]


def payments(count: int, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "id": np.arange(count),
            "amount": rng.lognormal(4, 1.2, count).round(2).astype(np.float32),
            "hour": rng.integers(0, 24, count).astype(np.float32),
            "channel": rng.choice(["chip", "web", "phone"], count),
            "city": rng.choice(["Zürich", "Lyon", "Austin, TX"], count),
        }
    )
    risk = (
        np.log(table.amount) + 1.5 * (table.channel == "web") + (table.hour < 6) + rng.normal(0, 0.4, count)
    )
    table["verdict"] = np.where(risk > 6, "fraud", "genuine")
    table.loc[rng.random(count) < 0.05, "hour"] = np.nan
    return table


def train(classifier: BaseEstimator, path: str) -> Pipeline:
    table = payments(2000, seed=0)
    features = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), NUMBERS),
        (OneHotEncoder(handle_unknown="ignore"), WORDS),
    )
    pipeline = make_pipeline(features, classifier).fit(table[NUMBERS + WORDS], table.verdict)
    with open(path, "wb") as file:
        file.write(to_onnx(pipeline, table[NUMBERS + WORDS][:1]).SerializeToString())
    return pipeline


if __name__ == "__main__":
    train(MLPClassifier((64, 64), max_iter=500, random_state=0), "fraud.onnx")
    payments(1000, seed=1).to_csv("payments.csv", index=False)
