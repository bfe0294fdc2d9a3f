"""Writes recorded tuning problems as text: export_tasks.py FOLDER [DATA].

DATA has TaskSet's `taskset/*.json` and the translation runs' `nmtlc.pkl`. FOLDER/FAMILY/TASK.tsv starts with the axes:
0 for a range, n for n numbers, and -n for n words. Each further line has a configuration, as places from 0 to 1 and then
its seconds if known, and the curve of each of its recorded runs. Commas part numbers, and tabs the rest.
"""

import json
import math
import pickle
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NoReturn

from hpo_benchmarks import HPOBench, HPOLib

Row = tuple[list[float], list[list[float]]]
Task = tuple[str, list[int], list[Row]]


def cells(indices: Iterable[int], axes: Sequence[int]) -> list[float]:
    return [(index + 0.5) / abs(size) for index, size in zip(indices, axes, strict=True)]


def tables(bench: Any) -> Iterator[Task]:
    axes = [-len(values) if isinstance(values[0], str) else len(values) for values in bench.search_space.values()]
    for name in bench.available_dataset_names:
        rows = []
        # The public call gives one run at random, and regret needs them all.
        for key, runs in bench(name)._dataset.items():
            losses = runs["val_loss"] if bench is HPOLib else [1 - accuracy for accuracy in runs["val_acc"]]
            seconds = sum(runs["train_time"]) / len(losses)
            rows.append(([*cells(map(int, key), axes), seconds], [[loss] for loss in losses]))
        yield name, axes, rows


def taskset(folder: Path) -> Iterator[Task]:
    for file in sorted(folder.glob("*.json")):
        runs = json.loads(file.read_text())
        # Each was drawn evenly on this scale.
        logs = [[math.log(1 - v if "beta" in name else v) for name, v in sorted(run["hp"].items())] for run in runs]
        ranges = [(min(column), max(column)) for column in zip(*logs, strict=True)]
        places = [[(v - low) / (high - low) for v, (low, high) in zip(each, ranges, strict=True)] for each in logs]
        # Point 0 is from before training.
        curves = [[[float("nan") if loss is None else loss for loss in run["valid"]["loss"][1:]]] for run in runs]
        yield file.stem.split("imdb_")[1], [0] * len(ranges), list(zip(places, curves, strict=True))


class PlainData(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"The file asks for {module}.{name}, and should hold only data.")


def translation(file: Path) -> Iterator[Task]:
    tasks: dict[str, dict[tuple[float, ...], list[float]]] = defaultdict(dict)
    with file.open("rb") as stream:
        for run in PlainData(stream).load():
            # Of a configuration that ran more than once, the first run counts.
            tasks[run["dataset_name"]].setdefault(tuple(run["hyperparams"].values()), run["perplexity_curve"])
    for name, curves in tasks.items():
        columns = [sorted(set(column)) for column in zip(*curves, strict=True)]
        varied = [i for i, column in enumerate(columns) if len(column) > 1]
        axes = [len(columns[i]) for i in varied]
        yield name, axes, [(cells((columns[i].index(at[i]) for i in varied), axes), [c]) for at, c in curves.items()]


def line(fields: Iterable[Sequence[float]]) -> str:
    texts = (",".join(f"{value:.7g}" if math.isfinite(value) else "NaN" for value in field) for field in fields)
    return "\t".join(texts) + "\n"


def main(folder: Path, data: Path | None = None) -> None:
    families = {"hpobench": tables(HPOBench), "hpolib": tables(HPOLib)}
    if data:
        families |= {"taskset": taskset(data / "taskset"), "translation": translation(data / "nmtlc.pkl")}
    for family, tasks in families.items():
        (folder / family).mkdir(parents=True, exist_ok=True)
        for name, axes, rows in tasks:
            text = line([axes]) + "".join(line([place, *curves]) for place, curves in rows)
            (folder / family / f"{name}.tsv").write_text(text)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
