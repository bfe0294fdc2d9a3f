"""Asks a suggestion service twice, through Katib's own stubs, what follows 2,000 trials of 20 parameters."""

import random
import sys

import grpc
from kubeflow.katib import katib_api_pb2 as api
from kubeflow.katib import katib_api_pb2_grpc as stubs

draw = random.Random(1)
request = api.GetSuggestionsRequest(current_request_number=4, total_request_number=2004)
request.experiment.spec.algorithm.algorithm_settings.add(name="katib4j-key", value=sys.argv[2])
for number in range(2000):
    trial = request.trials.add(name=f"earlier-{number}")
    values = [draw.random() for _ in range(20)]
    for index, value in enumerate(values):
        trial.spec.parameter_assignments.assignments.add(name=f"x{index}", value=repr(value))
    trial.status.condition = api.TrialStatus.SUCCEEDED
    trial.status.observation.metrics.add(name="loss", value=repr(sum(x * x for x in values)))

stub = stubs.SuggestionStub(grpc.insecure_channel(sys.argv[1]))
# The controller's own deadline.
first, again = (stub.GetSuggestions(request, timeout=60) for _ in range(2))
assert first == again
for each in first.parameter_assignments:
    print(each.trial_name, len(each.assignments))
