"""Calls the Python SDK's report_metrics COUNT times, and prints the seconds a call took."""

import os
import sys
import time

from kubeflow.katib import report_metrics
from kubeflow.katib.utils import utils


def main(count: int) -> None:
    # Outside a pod there is no namespace file. The SDK uses the name only in errors.
    utils.get_current_k8s_namespace = lambda: "benchmark"
    os.environ["KATIB_TRIAL_NAME"] = "python"
    address = os.environ["KATIB_DB_MANAGER_ADDRESS"]
    start = time.perf_counter()
    for step in range(count):
        report_metrics({"loss": 1 / (step + 3), "accuracy": step / 7}, address)
    print((time.perf_counter() - start) / count)


if __name__ == "__main__":
    main(int(sys.argv[1]))
