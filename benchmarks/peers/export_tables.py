"""Writes the tables of simple-hpo-bench, and a conditional form of each, as text: export_tables.py FOLDER.

A file has a line for each parameter, a blank line, and a line for each configuration. Tabs part the fields.

    name    number or word    its values, with commas    and, if it is conditional: its parent, and the parent's value
    key     the loss of each recorded run, with commas   the cost of each

A key has a character for each parameter: the index of its value, or `-` where it is inactive.
The loss is HPOLib's validation loss, or 1 less HPOBench's accuracy. The cost is HPOLib's model size, or HPOBench's
training time.
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hpo_benchmarks import HPOBench, HPOLib

Point = dict[str, Any]


@dataclass(frozen=True)
class Parameter:
    name: str
    values: list[Any]
    when: tuple[str, Any] | None = None

    def line(self) -> str:
        kind = "word" if isinstance(self.values[0], str) else "number"
        return "\t".join([self.name, kind, ",".join(map(str, self.values)), *map(str, self.when or ())])


# A space, and the configuration of the recorded table that each of its points stands for.
Form = tuple[list[Parameter], Callable[[Point], Point]]


def by_depth(flat: dict[str, Parameter]) -> Form:
    """HPOBench as three families of network, each with a width, rate and penalty of its own: 11 parameters."""
    own = ["width", "learning_rate_init", "alpha"]
    space = [flat["batch_size"], flat["depth"]]
    space += [Parameter(f"{name}_{d}", flat[name].values, ("depth", d)) for d in flat["depth"].values for name in own]
    return space, lambda point: point | {name: point[f"{name}_{point['depth']}"] for name in own}


def by_layer(flat: dict[str, Parameter]) -> Form:
    """HPOLib with optional dropout, and a second layer that copies the first or is its own: 12 parameters, nested."""

    def layer(n: int, when: tuple[str, str] | None) -> list[Parameter]:
        return [
            replace(flat[f"n_units_{n}"], when=when),
            replace(flat[f"activation_fn_{n}"], when=when),
            Parameter(f"drops_{n}", ["no", "yes"], when),
            Parameter(f"dropout_{n}", flat[f"dropout_{n}"].values[1:], (f"drops_{n}", "yes")),
        ]

    def recorded(point: Point) -> Point:
        full = {"dropout_1": 0.0, "dropout_2": 0.0} | point
        if point["second"] == "copy":
            full |= {f"{name}_2": full[f"{name}_1"] for name in ["n_units", "activation_fn", "dropout"]}
        return full

    shared = [flat["batch_size"], flat["init_lr"], flat["lr_schedule"], Parameter("second", ["copy", "own"])]
    return shared + layer(1, None) + layer(2, ("second", "own")), recorded


def points(space: list[Parameter], point: Point) -> Iterator[Point]:
    if not space:
        yield point
    elif space[0].when and point.get(space[0].when[0]) != space[0].when[1]:
        yield from points(space[1:], point)
    else:
        for value in space[0].values:
            yield from points(space[1:], point | {space[0].name: value})


def key(space: list[Parameter], point: Point) -> str:
    return "".join(str(each.values.index(point[each.name])) if each.name in point else "-" for each in space)


def export(folder: Path, bench: Any, name: str) -> None:
    lib = bench is HPOLib
    flat = {each: Parameter(each, values) for each, values in bench.search_space.items()}
    plain = list(flat.values())
    rows = {}
    # The public call gives one run at random, and regret needs them all.
    for at, runs in bench(name)._dataset.items():
        losses = runs["val_loss"] if lib else [1 - accuracy for accuracy in runs["val_acc"]]
        costs = runs["model_size" if lib else "train_time"]
        rows[at] = "\t".join(",".join(f"{value:.7g}" for value in values) for values in (losses, costs))
    forms: dict[str, Form] = {"plain": (plain, dict), "conditional": (by_layer if lib else by_depth)(flat)}
    for kind, (space, recorded) in forms.items():
        lines = [each.line() for each in space] + [""]
        lines += [f"{key(space, point)}\t{rows[key(plain, recorded(point))]}" for point in points(space, {})]
        (folder / kind).mkdir(parents=True, exist_ok=True)
        (folder / kind / f"{bench.__name__.lower()}-{name}.tsv").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    for each_bench in (HPOLib, HPOBench):
        for dataset in each_bench.available_dataset_names:
            export(Path(sys.argv[1]), each_bench, dataset)
