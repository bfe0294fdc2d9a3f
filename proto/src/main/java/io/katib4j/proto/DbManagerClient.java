package io.katib4j.proto;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.grpc.ConnectivityState;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.AbstractStub;
import io.katib4j.proto.internal.wire.DBManagerGrpc;
import io.katib4j.proto.internal.wire.DeleteObservationLogRequest;
import io.katib4j.proto.internal.wire.GetObservationLogRequest;
import io.katib4j.proto.internal.wire.HealthCheckRequest;
import io.katib4j.proto.internal.wire.HealthCheckResponse;
import io.katib4j.proto.internal.wire.HealthGrpc;
import io.katib4j.proto.internal.wire.ReportObservationLogRequest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;

/**
 * Blocking calls to a DB manager over one plaintext connection. Every call has a deadline and none
 * is retried. Safe for use from many threads.
 */
public final class DbManagerClient implements AutoCloseable {
  private final Preloader preloader = Preloader.start();
  private final Transport transport = new Transport("katib4j-client");
  private final io.grpc.ManagedChannel channel;

  private DbManagerClient(String host, int port) {
    channel = transport.channel(host, port);
  }

  /** Makes a client and starts to connect in the background. */
  public static DbManagerClient connect(String host, int port) {
    DbManagerClient client = new DbManagerClient(host, port);
    client.channel.getState(true);
    return client;
  }

  /** Stores all of {@code observations} for a trial, or none. A repeated call stores them twice. */
  public void report(String trialName, List<Observation> observations, Duration timeout)
      throws DbManagerException {
    ReportObservationLogRequest request =
        ReportObservationLogRequest.newBuilder()
            .setTrialName(trialName)
            .setObservationLog(Messages.toLog(observations))
            .build();
    try {
      ready(DBManagerGrpc.newBlockingStub(channel), timeout).reportObservationLog(request);
    } catch (StatusRuntimeException e) {
      throw failure(e);
    }
  }

  /**
   * Reads a trial's rows in time order, with repeated rows removed.
   *
   * @param metricName the metric to read, or empty for all
   */
  public List<Observation> get(String trialName, String metricName, Duration timeout)
      throws DbManagerException {
    return get(trialName, metricName, "", "", timeout);
  }

  /**
   * Reads a trial's rows between two RFC 3339 times, both inclusive. An empty string does not
   * filter. Repeated rows, which an insert that commits after its deadline can leave, are removed.
   */
  public List<Observation> get(
      String trialName, String metricName, String startTime, String endTime, Duration timeout)
      throws DbManagerException {
    GetObservationLogRequest request =
        GetObservationLogRequest.newBuilder()
            .setTrialName(trialName)
            .setMetricName(metricName)
            .setStartTime(startTime)
            .setEndTime(endTime)
            .build();
    try {
      List<Observation> rows =
          Messages.fromLog(
              ready(DBManagerGrpc.newBlockingStub(channel), timeout)
                  .getObservationLog(request)
                  .getObservationLog());
      return new ArrayList<>(new LinkedHashSet<>(rows));
    } catch (StatusRuntimeException e) {
      throw failure(e);
    }
  }

  /** Deletes every row of a trial. */
  public void delete(String trialName, Duration timeout) throws DbManagerException {
    try {
      ready(DBManagerGrpc.newBlockingStub(channel), timeout)
          .deleteObservationLog(
              DeleteObservationLogRequest.newBuilder().setTrialName(trialName).build());
    } catch (StatusRuntimeException e) {
      throw failure(e);
    }
  }

  /** Returns if the server can reach its database, or has no health service to ask. */
  public void checkHealth(Duration timeout) throws DbManagerException {
    try {
      HealthCheckResponse reply =
          ready(HealthGrpc.newBlockingStub(channel), timeout)
              .check(HealthCheckRequest.getDefaultInstance());
      if (reply.getStatus() != HealthCheckResponse.ServingStatus.SERVING) {
        throw Status.UNKNOWN.withDescription("its database is not serving").asRuntimeException();
      }
    } catch (StatusRuntimeException e) {
      if (e.getStatus().getCode() != Status.Code.UNIMPLEMENTED) {
        throw failure(e);
      }
    }
  }

  /** Closes the connection, fails calls in flight, and ends this client's threads. */
  @Override
  public void close() {
    channel.shutdownNow();
    try {
      preloader.stop();
      channel.awaitTermination(2, SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    transport.close();
  }

  private <S extends AbstractStub<S>> S ready(S stub, Duration timeout) {
    // gRPC's own pause between connection attempts grows to two minutes. The caller paces retries.
    if (channel.getState(false) == ConnectivityState.TRANSIENT_FAILURE) {
      channel.enterIdle();
    }
    return stub.withDeadlineAfter(timeout.toNanos(), NANOSECONDS);
  }

  private DbManagerException failure(StatusRuntimeException e) {
    Status status = e.getStatus();
    Status.Code code = status.getCode();
    StringBuilder message = new StringBuilder(code.name());
    Throwable root = status.getCause();
    while (root != null && root.getCause() != null) {
      root = root.getCause();
    }
    if (code == Status.Code.DEADLINE_EXCEEDED) {
      message.append(": no answer in time");
      // A peer that vanished without a reset leaves a connection that looks open.
      channel.enterIdle();
    } else {
      if (status.getDescription() != null) {
        message.append(": ").append(status.getDescription());
      }
      if (root != null && root.getMessage() != null) {
        message.append(" (").append(root.getMessage()).append(')');
      }
    }
    boolean answered =
        root == null
            && code != Status.Code.UNAVAILABLE
            && code != Status.Code.DEADLINE_EXCEEDED
            && code != Status.Code.CANCELLED
            && code != Status.Code.UNIMPLEMENTED;
    return new DbManagerException(message.toString(), answered, e);
  }
}
