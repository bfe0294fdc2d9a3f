"""Other tuners, which PeerTuner drives through the standard streams. Each request gets one line back.

start NAME SEED STEPS AXIS...    begins a search; an axis is 0 for a range, n for n numbers, and -n for n words
allow SECONDS                    gives it a budget of time
ask ID                           a value for each axis
report ID STEP LOSS              whether the trial stops
tell ID LOSS STOPPED SECONDS     the CPU seconds of this search so far
"""

import logging
import math
import sys
import time
import warnings
from typing import Any

import optuna
import torch


class Optuna:
    def __init__(self, name: str, seed: int, steps: int, axes: list[int]) -> None:
        sampler = optuna.samplers.GPSampler if name == "gp" else optuna.samplers.TPESampler
        pruner = optuna.pruners.HyperbandPruner(1, steps) if name == "hyperband" else optuna.pruners.NopPruner()
        # The study's name seeds Hyperband's brackets.
        self.study = optuna.create_study(study_name=str(seed), sampler=sampler(seed=seed), pruner=pruner)
        self.axes = axes
        self.trials: dict[int, optuna.Trial] = {}

    def ask(self, number: int) -> list[float]:
        trial = self.trials[number] = self.study.ask()
        return [
            trial.suggest_float(f"x{i}", 0, 1)
            if size == 0
            else trial.suggest_int(f"x{i}", 0, size - 1)
            if size > 0
            else trial.suggest_categorical(f"x{i}", range(-size))
            for i, size in enumerate(self.axes)
        ]

    def report(self, number: int, step: int, loss: float) -> bool:
        self.trials[number].report(loss, step)
        return bool(self.trials[number].should_prune())

    def tell(self, number: int, loss: float, stopped: bool) -> None:
        if stopped:
            self.study.tell(self.trials[number], state=optuna.trial.TrialState.PRUNED)
        else:
            self.study.tell(self.trials[number], loss)


class SyneTune:
    def __init__(self, seed: int, steps: int, axes: list[int]) -> None:
        from syne_tune.config_space import choice, randint, uniform
        from syne_tune.optimizer.baselines import ASHACQR

        self.space = {
            f"x{i}": uniform(0, 1) if size == 0 else randint(0, size - 1) if size > 0 else choice(list(range(-size)))
            for i, size in enumerate(axes)
        }
        self.scheduler = ASHACQR(self.space, "loss", "step", max_t=steps, do_minimize=True, random_seed=seed)
        self.trials: dict[int, Any] = {}
        self.results: dict[int, dict[str, float]] = {}
        self.worst = 1.0

    def ask(self, number: int) -> list[float]:
        from syne_tune.backend.trial_status import Trial

        config = self.scheduler.suggest().config
        self.trials[number] = Trial(number, config, None)
        self.scheduler.on_trial_add(self.trials[number])
        return [config[name] for name in self.space]

    def report(self, number: int, step: int, loss: float) -> bool:
        # Its model takes no NaN.
        self.worst = max(self.worst, loss) if math.isfinite(loss) else self.worst
        self.results[number] = {"step": step, "loss": loss if math.isfinite(loss) else self.worst}
        return bool(self.scheduler.on_trial_result(self.trials[number], self.results[number]) == "STOP")

    def tell(self, number: int, loss: float, stopped: bool) -> None:
        if not stopped:
            self.scheduler.on_trial_complete(self.trials[number], self.results[number])


class Flaml:
    """BlendSearch, which is told nothing of where trials are cheap."""

    def __init__(self, seed: int, axes: list[int], budget: float) -> None:
        from flaml import BlendSearch, tune

        self.space = {
            f"x{i}": tune.uniform(0, 1)
            if size == 0
            else tune.randint(0, size)
            if size > 0
            else tune.choice([*range(-size)])
            for i, size in enumerate(axes)
        }
        self.search = BlendSearch(
            "loss", "min", self.space, num_samples=-1, cost_attr="seconds", cost_budget=budget, seed=seed
        )
        self.configs: dict[int, dict[str, float]] = {}
        self.seconds = 0.0

    def ask(self, number: int) -> list[float]:
        # It answers with nothing when it has drawn a point that it knows.
        self.configs[number] = next(filter(None, (self.search.suggest(f"{number}") for _ in range(1000))))
        return [self.configs[number][name] for name in self.space]

    def report(self, number: int, step: int, loss: float) -> bool:
        return False

    def tell(self, number: int, loss: float, stopped: bool) -> None:
        config = self.configs[number]
        result = {"loss": loss if math.isfinite(loss) else math.inf, "seconds": self.seconds, "config": config}
        self.search.on_trial_complete(f"{number}", result | {f"config/{name}": config[name] for name in config})


def serve() -> None:
    answers, sys.stdout = sys.stdout, sys.stderr
    tuner: Optuna | SyneTune | Flaml
    for request in sys.stdin:
        answer: object = ""
        match request.split():
            case ["start", name, *words]:
                seed, steps, *axes = map(int, words)
                tuner = SyneTune(seed, steps, axes) if name == "cqr" else Optuna(name, seed, steps, axes)
                started = time.process_time()
            case ["allow", budget] if name == "flaml":
                tuner = Flaml(seed, axes, float(budget))
            case ["ask", number]:
                answer = " ".join(map(str, tuner.ask(int(number))))
            case ["report", number, step, loss]:
                answer = tuner.report(int(number), int(step), float(loss))
            case ["tell", number, loss, stopped, seconds]:
                if isinstance(tuner, Flaml):
                    tuner.seconds = float(seconds)
                tuner.tell(int(number), float(loss), stopped == "true")
                answer = time.process_time() - started
        print(answer, file=answers, flush=True)


if __name__ == "__main__":
    torch.set_num_threads(1)
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    assert isinstance(optuna.create_study().sampler, optuna.samplers.TPESampler)
    serve()
