package io.katib4j.proto;

import io.katib4j.proto.internal.wire.Metric;
import io.katib4j.proto.internal.wire.MetricLog;
import io.katib4j.proto.internal.wire.ObservationLog;
import java.util.ArrayList;
import java.util.List;

/** Converts between the facade's rows and the wire's messages. */
final class Messages {
  private Messages() {}

  static ObservationLog toLog(List<Observation> rows) {
    ObservationLog.Builder log = ObservationLog.newBuilder();
    for (Observation row : rows) {
      log.addMetricLogs(
          MetricLog.newBuilder()
              .setTimeStamp(row.time())
              .setMetric(Metric.newBuilder().setName(row.name()).setValue(row.value())));
    }
    return log.build();
  }

  static List<Observation> fromLog(ObservationLog log) {
    List<Observation> rows = new ArrayList<>(log.getMetricLogsCount());
    for (MetricLog row : log.getMetricLogsList()) {
      rows.add(
          new Observation(
              row.getTimeStamp(), row.getMetric().getName(), row.getMetric().getValue()));
    }
    return rows;
  }
}
