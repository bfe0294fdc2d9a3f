"""Prints a trial's rows as the official Python stubs read them."""

import sys

import grpc
from kubeflow.katib import katib_api_pb2, katib_api_pb2_grpc

with grpc.insecure_channel(sys.argv[1], [("grpc.enable_http_proxy", 0)]) as channel:
    request = katib_api_pb2.GetObservationLogRequest(trial_name=sys.argv[2])
    reply = katib_api_pb2_grpc.DBManagerStub(channel).GetObservationLog(request, 10)
    for row in reply.observation_log.metric_logs:
        print(f"{row.metric.name}={row.metric.value}")
