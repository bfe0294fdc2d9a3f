"""Tuning problems that Python computes, which ServedTask asks through the standard streams: problems.py DATA.

Each request gets one line back. Places run from 0 to 1.

list FAMILY                  the tasks' names
describe FAMILY TASK         the best and the median loss, and the place of the best
run FAMILY TASK PLACE...     the loss, and the seconds that it takes
"""

import json
import sys
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import xgboost
from sklearn import datasets, metrics, model_selection

# Each column of places, and for each row the loss and the seconds.
Problem = Callable[[Any], Any]


def scaled(places: Any, ranges: list[tuple[float, float, str]]) -> Any:
    columns = []
    for unit, (low, high, kind) in zip(places.T, ranges, strict=True):
        value = low * (high / low) ** unit if "log" in kind else low + (high - low) * unit
        columns.append(np.round(value) if "int" in kind else value)
    return np.column_stack(columns)


def lcbench(folder: Path) -> dict[str, Problem]:
    """The error after 52 epochs, by batch size, rate, momentum, weight decay, layers, units and dropout."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model = onnxruntime.InferenceSession(folder / "model.onnx", options)
    ranges = [(16, 512, "log int"), (1e-4, 0.1, "log"), (0.1, 0.99, ""), (1e-5, 0.1, "")]
    ranges += [(1, 5, "int"), (64, 1024, "log int"), (0, 1, "")]

    def task(code: int) -> Problem:
        def run(places: Any) -> Any:
            numbers = np.insert(scaled(places, ranges), 0, 52, axis=1).astype(np.float32)
            out = model.run(None, {"x_cat": np.full((len(places), 1), code, np.int32), "x_cont": numbers})[0]
            return np.column_stack([100 - out[:, 1], out[:, 0]])

        return run

    codes = json.loads((folder / "encoding.json").read_text())["OpenML_task_id"]
    names = json.loads((folder / "config_space.json").read_text())["hyperparameters"][0]["choices"]
    return {f"lc{name}": task(codes[name]) for name in names}


def boosting() -> dict[str, Problem]:
    """Live XGBoost, by rounds, rate, depth, leaf weight, shares of rows and columns, and penalty."""
    ranges: list[tuple[float, float, str]] = [(10, 1000, "log int"), (0.01, 1, "log"), (1, 10, "int"), (0.1, 30, "log")]
    ranges += [(0.3, 1, ""), (0.3, 1, ""), (0.01, 100, "log")]
    names = ["n_estimators", "learning_rate", "max_depth", "min_child_weight"]
    names += ["subsample", "colsample_bytree", "reg_lambda"]

    def task(x: Any, y: Any) -> Problem:
        train, test, known, truth = model_selection.train_test_split(x, y, test_size=0.5, random_state=0)

        def one(values: Any) -> list[float]:
            settings = dict(zip(names, values, strict=True))
            settings |= {name: int(settings[name]) for name in ("n_estimators", "max_depth")}
            started = time.process_time()
            model = xgboost.XGBRegressor(n_jobs=1, max_bin=64, **settings).fit(train, known)
            guessed = np.nan_to_num(model.predict(test), nan=1e9, posinf=1e9, neginf=1e9).astype(float)
            return [metrics.mean_squared_error(truth, guessed), time.process_time() - started]

        return lambda places: np.array([one(values) for values in scaled(places, ranges)])

    digits, labels = datasets.load_digits(return_X_y=True)
    cancer, malign = datasets.load_breast_cancer(return_X_y=True)
    return {
        "odd-digits": task(digits, labels % 2),
        "cancer": task(cancer, malign),
        "friedman": task(*datasets.make_friedman1(3000, noise=1, random_state=0)),
    }


def describe(problem: Problem, draws: int) -> list[float]:
    random = np.random.default_rng(0)
    places = random.random((draws, 7))
    losses = problem(places)[:, 0]
    median, least, best = np.median(losses), losses.min(), places[losses.argmin()]
    for width in np.geomspace(0.4, 0.02, 24):
        places = np.clip(
            best + random.normal(0, width, (draws // 10, 7)) * (random.random((draws // 10, 7)) < 0.5), 0, 1
        )
        losses = problem(places)[:, 0]
        if losses.min() < least:
            least, best = losses.min(), places[losses.argmin()]
    return [least, median, *best]


def serve(data: Path) -> None:
    @cache
    def family(name: str) -> dict[str, Problem]:
        return lcbench(data / name) if name == "lcbench" else boosting()

    for request in sys.stdin:
        answer: list[Any] = []
        match request.split():
            case ["list", name]:
                answer = list(family(name))
            case ["describe", name, task]:
                answer = describe(family(name)[task], 3000 if name == "lcbench" else 60)
            case ["run", name, task, *place]:
                answer = list(family(name)[task](np.array([place], float))[0])
        print(*answer, flush=True)


if __name__ == "__main__":
    serve(Path(sys.argv[1]))
