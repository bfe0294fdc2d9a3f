"""Prints, as JSON, what Katib's Python SDK says of an experiment's best trial."""

import json
import sys

from kubeflow.katib import KatibClient

client = KatibClient(context="editor", namespace="team")
best = client.get_optimal_hyperparameters(sys.argv[1])
rows = client.get_trial_metrics(best.best_trial_name, db_manager_address="katib-db-manager.kubeflow:6789")
print(
    json.dumps(
        {
            "trial": best.best_trial_name,
            "parameters": {each.name: each.value for each in best.parameter_assignments},
            "metrics": sorted({row.metric.name for row in rows}),
        }
    )
)
