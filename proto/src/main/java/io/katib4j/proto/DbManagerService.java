package io.katib4j.proto;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.grpc.BindableService;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import io.katib4j.proto.internal.wire.DBManagerGrpc;
import io.katib4j.proto.internal.wire.DeleteObservationLogReply;
import io.katib4j.proto.internal.wire.DeleteObservationLogRequest;
import io.katib4j.proto.internal.wire.GetObservationLogReply;
import io.katib4j.proto.internal.wire.GetObservationLogRequest;
import io.katib4j.proto.internal.wire.HealthCheckRequest;
import io.katib4j.proto.internal.wire.HealthCheckResponse;
import io.katib4j.proto.internal.wire.HealthGrpc;
import io.katib4j.proto.internal.wire.ReportObservationLogReply;
import io.katib4j.proto.internal.wire.ReportObservationLogRequest;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.ChronoField;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The rules of Katib's DB manager on MySQL, over any store. */
final class DbManagerService extends DBManagerGrpc.DBManagerImplBase {
  /** A prepared statement holds 65,535 placeholders, and a row takes four. */
  private static final int MAX_ROWS = 16_383;

  private static final int MAX_NAME_CHARACTERS = 255;
  private static final int MAX_VALUE_BYTES = 65_535;
  private static final Pattern RFC_3339 =
      Pattern.compile(
          "(\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d)(?:(\\.\\d{1,6})\\d*)?(Z|[+-]\\d\\d:\\d\\d)");
  private static final DateTimeFormatter OUTPUT =
      new DateTimeFormatterBuilder()
          .appendPattern("uuuu-MM-dd'T'HH:mm:ss")
          .appendFraction(ChronoField.NANO_OF_SECOND, 0, 6, true)
          .appendLiteral('Z')
          .toFormatter(Locale.ROOT)
          .withZone(ZoneOffset.UTC);

  private final ObservationStore store;

  private DbManagerService(ObservationStore store) {
    this.store = store;
  }

  static List<BindableService> over(ObservationStore store) {
    return List.of(
        new DbManagerService(store),
        new HealthGrpc.HealthImplBase() {
          @Override
          public void check(HealthCheckRequest request, StreamObserver<HealthCheckResponse> reply) {
            answer(
                reply,
                () -> {
                  store.ping();
                  return HealthCheckResponse.newBuilder()
                      .setStatus(HealthCheckResponse.ServingStatus.SERVING)
                      .build();
                });
          }
        });
  }

  @Override
  public void reportObservationLog(
      ReportObservationLogRequest request, StreamObserver<ReportObservationLogReply> reply) {
    answer(
        reply,
        () -> {
          checkName(request.getTrialName());
          List<Observation> rows = new ArrayList<>();
          for (Observation row : Messages.fromLog(request.getObservationLog())) {
            if (!row.time().isEmpty()) {
              checkName(row.name());
              check(row.value().getBytes(UTF_8).length <= MAX_VALUE_BYTES, "a value is too long");
              rows.add(new Observation(OUTPUT.format(parse(row.time())), row.name(), row.value()));
            }
          }
          check(!rows.isEmpty(), "the request has no point with a time");
          check(rows.size() <= MAX_ROWS, "a request holds at most " + MAX_ROWS + " points");
          store.insert(request.getTrialName(), rows);
          return ReportObservationLogReply.getDefaultInstance();
        });
  }

  @Override
  public void getObservationLog(
      GetObservationLogRequest request, StreamObserver<GetObservationLogReply> reply) {
    answer(
        reply,
        () -> {
          Instant start =
              request.getStartTime().isEmpty() ? Instant.MIN : parse(request.getStartTime());
          Instant end = request.getEndTime().isEmpty() ? Instant.MAX : parse(request.getEndTime());
          String metric = request.getMetricName();
          List<Observation> rows =
              store.select(request.getTrialName()).stream()
                  .filter(row -> metric.isEmpty() || row.name().equalsIgnoreCase(metric))
                  .map(row -> Map.entry(Instant.parse(row.time()), row))
                  .filter(row -> !row.getKey().isBefore(start) && !row.getKey().isAfter(end))
                  .sorted(Map.Entry.comparingByKey())
                  .map(Map.Entry::getValue)
                  .collect(Collectors.toList());
          return GetObservationLogReply.newBuilder()
              .setObservationLog(Messages.toLog(rows))
              .build();
        });
  }

  @Override
  public void deleteObservationLog(
      DeleteObservationLogRequest request, StreamObserver<DeleteObservationLogReply> reply) {
    answer(
        reply,
        () -> {
          store.delete(request.getTrialName());
          return DeleteObservationLogReply.getDefaultInstance();
        });
  }

  /** Katib answers every failure with UNKNOWN, whether the input or the database caused it. */
  private static <T> void answer(StreamObserver<T> reply, Supplier<T> work) {
    T result;
    try {
      result = work.get();
    } catch (RuntimeException e) {
      reply.onError(Status.UNKNOWN.withDescription(e.getMessage()).asRuntimeException());
      return;
    }
    reply.onNext(result);
    reply.onCompleted();
  }

  /** Parses a time and cuts it to the microsecond. */
  private static Instant parse(String time) {
    Matcher parts = RFC_3339.matcher(time);
    check(parts.matches(), "\"" + time + "\" is not an RFC 3339 time");
    return OffsetDateTime.parse(
            parts.group(1) + requireNonNullElse(parts.group(2), "") + parts.group(3))
        .toInstant();
  }

  private static void checkName(String name) {
    check(
        name.codePointCount(0, name.length()) <= MAX_NAME_CHARACTERS,
        "a name holds at most " + MAX_NAME_CHARACTERS + " characters");
  }

  private static void check(boolean condition, String problem) {
    if (!condition) {
      throw new IllegalArgumentException(problem);
    }
  }
}
