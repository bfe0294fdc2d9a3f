"""Prints the seconds that one more empty trial takes Optuna's workers: workers.py ADDRESS WORKERS TRIALS."""

import multiprocessing
import sys
import time

import optuna


def objective(trial: optuna.Trial) -> float:
    trial.suggest_float("x", 0, 1)
    return time.time()


def work(url: str, trials: int) -> None:
    sampler = optuna.samplers.RandomSampler()
    optuna.load_study(study_name="empty", storage=url, sampler=sampler).optimize(objective, n_trials=trials)


def main() -> None:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    url = f"postgresql+psycopg2://katib@{sys.argv[1]}/katib"
    workers, trials = int(sys.argv[2]), int(sys.argv[3])
    optuna.create_study(study_name="empty", storage=url)
    with multiprocessing.Pool(workers) as pool:
        pool.starmap(work, [(url, trials // workers)] * workers)
    times = sorted(trial.value or 0.0 for trial in optuna.load_study(study_name="empty", storage=url).trials)
    first = len(times) // 6
    print((times[-1] - times[first]) / (len(times) - 1 - first))


if __name__ == "__main__":
    main()
