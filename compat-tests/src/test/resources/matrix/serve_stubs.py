"""A DB manager on the stubs of the installed kubeflow-katib, which prints each point."""

from concurrent import futures

import grpc
from kubeflow.katib import katib_api_pb2 as api


def report(request, context):
    for row in request.observation_log.metric_logs:
        print(request.trial_name, f"{row.metric.name}={row.metric.value}", flush=True)
    return api.ReportObservationLogReply()


# 0.17 ships no servicer that a current grpcio loads, so the service is built from its descriptor.
service = api.DESCRIPTOR.services_by_name["DBManager"]
handler = grpc.unary_unary_rpc_method_handler(
    report, api.ReportObservationLogRequest.FromString, api.ReportObservationLogReply.SerializeToString
)
handlers = grpc.method_handlers_generic_handler(service.full_name, {service.methods[0].name: handler})
server = grpc.server(futures.ThreadPoolExecutor(1), [handlers])
port = server.add_insecure_port("127.0.0.1:0")
server.start()
print("port", port, flush=True)
server.wait_for_termination()
