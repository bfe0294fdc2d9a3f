"""Fits a linear model to a CSV file whose last column is the target, and prints each epoch's held-out error."""

import argparse
import csv
import json
import math
import random
import statistics
from pathlib import Path


def standardized(file: Path) -> list[list[float]]:
    with file.open(newline="") as lines:
        columns = [[float(cell) for cell in column] for column in zip(*csv.reader(lines), strict=True)]
    scales = [(statistics.mean(column), statistics.stdev(column)) for column in columns]
    return [
        [(x - mean) / scale for x, (mean, scale) in zip(row, scales, strict=True)] for row in zip(*columns, strict=True)
    ]


def error(weights: list[float], row: list[float]) -> float:
    return sum(w * x for w, x in zip(weights, row[:-1], strict=True)) - row[-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--lr", type=float, default=0.01)
    parser.add_argument("--decay", type=float, default=0)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    rows = standardized(args.data)
    random.Random(args.seed).shuffle(rows)
    held, train = rows[:100], rows[100:]
    weights = [0.0] * (len(rows[0]) - 1)
    for epoch in range(1, 21):
        for row in train:
            miss = error(weights, row)
            weights = [w - args.lr * (miss * x + args.decay * w) for w, x in zip(weights, row[:-1], strict=True)]
        rmse = math.hypot(*(error(weights, row) for row in held)) / math.sqrt(len(held))
        print(json.dumps({"step": epoch, "rmse": rmse}))


if __name__ == "__main__":
    main()
