"""A DB manager on the stubs of the installed kubeflow-katib, which prints each point."""

from concurrent import futures

import grpc
from kubeflow.katib import katib_api_pb2

try:
    from kubeflow.katib import katib_api_pb2_grpc as stubs
except ImportError:
    # Up to 0.17 the service is generated into the module of the messages.
    stubs = katib_api_pb2


class Printer(stubs.DBManagerServicer):
    def ReportObservationLog(self, request, context):
        for row in request.observation_log.metric_logs:
            point = f"{row.metric.name}={row.metric.value}"
            print(request.trial_name, point, flush=True)
        return katib_api_pb2.ReportObservationLogReply()


server = grpc.server(futures.ThreadPoolExecutor(1))
stubs.add_DBManagerServicer_to_server(Printer(), server)
port = server.add_insecure_port("127.0.0.1:0")
server.start()
print("port", port, flush=True)
server.wait_for_termination()
