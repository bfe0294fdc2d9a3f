"""Optuna's default sampler, for SearchBenchmarks.

`serve` reads a line of a seed, a trial count and axes such as `log:0.1:10`. For each trial it then
prints the values and reads the loss, so the functions exist once, on the Java side.
`time TRIALS` prints the seconds that a study of a five-dimensional sphere takes.
"""

import sys
import time

import optuna


def suggest(trial: optuna.Trial, name: str, axis: str) -> float:
    kind, low, high = axis.split(":")
    if kind == "choice":
        return float(trial.suggest_categorical(name, list(range(int(float(high)) + 1))))
    if kind == "integer":
        return float(trial.suggest_int(name, int(float(low)), int(float(high))))
    return float(trial.suggest_float(name, float(low), float(high), log=kind == "log"))


def serve() -> None:
    while line := sys.stdin.readline():
        seed, trials, *axes = line.split()
        study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=int(seed)))
        for _ in range(int(trials)):
            trial = study.ask()
            print(*(suggest(trial, f"x{i}", axis) for i, axis in enumerate(axes)), flush=True)
            study.tell(trial, float(sys.stdin.readline()))


def sphere(trial: optuna.Trial) -> float:
    return float(sum(trial.suggest_float(f"x{i}", -5, 5) ** 2 for i in range(5)))


def timed(trials: int) -> float:
    study = optuna.create_study()
    start = time.perf_counter()
    study.optimize(sphere, n_trials=trials)
    return time.perf_counter() - start


if __name__ == "__main__":
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    assert isinstance(optuna.create_study().sampler, optuna.samplers.TPESampler)
    if sys.argv[1] == "serve":
        serve()
    else:
        timed(100)
        print(timed(int(sys.argv[2])))
