"""Optuna's importances of the searches in a file, for ImportanceBenchmarks.

Each line is a search: its trials, such as `loss=1 a=2`, parted by semicolons. For each it prints the
shares by fANOVA and by PED-ANOVA in the same form.
"""

import sys
import warnings
from pathlib import Path

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.importance import FanovaImportanceEvaluator, PedAnovaImportanceEvaluator, get_param_importances

# As in Influence.java, where every other parameter goes from 0 to 1.
RANGES: dict[str, BaseDistribution] = {
    "kind": CategoricalDistribution(["tree", "linear"]),
    "rate": FloatDistribution(1e-4, 1, log=True),
    "depth": IntDistribution(0, 8),
    "epochs": IntDistribution(1, 9),
}


def trial(text: str) -> optuna.trial.FrozenTrial:
    values = dict(word.split("=") for word in text.split())
    loss = float(values.pop("loss"))
    return optuna.trial.create_trial(
        value=loss,
        params={name: value if name == "kind" else float(value) for name, value in values.items()},
        distributions={name: RANGES.get(name, FloatDistribution(0, 1)) for name in values},
    )


def shares(search: str) -> str:
    study = optuna.create_study()
    study.add_trials([trial(text) for text in search.split(";")])
    return ";".join(
        " ".join(f"{name}={share}" for name, share in get_param_importances(study, evaluator=evaluator).items())
        for evaluator in (FanovaImportanceEvaluator(seed=0), PedAnovaImportanceEvaluator())
    )


if __name__ == "__main__":
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
    for line in Path(sys.argv[1]).read_text().splitlines():
        print(shares(line))
