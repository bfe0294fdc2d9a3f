package io.katib4j.proto;

import io.grpc.Server;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import io.katib4j.proto.internal.wire.AlgorithmSettings;
import io.katib4j.proto.internal.wire.GetSuggestionsReply;
import io.katib4j.proto.internal.wire.GetSuggestionsRequest;
import io.katib4j.proto.internal.wire.GetSuggestionsRequest.Trial.Condition;
import io.katib4j.proto.internal.wire.Pair;
import io.katib4j.proto.internal.wire.SuggestionGrpc;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Serves Katib's controller as an experiment's suggestion service. */
public final class SuggestionServer {
  /** The port that the controller dials. */
  public static final int PORT = 6789;

  private SuggestionServer() {}

  /** Listens on every address of this host, which is meant to be a pod, until the JVM ends. */
  public static void serve(Function<SuggestionRequest, SuggestionReply> answer)
      throws IOException, InterruptedException {
    try (Transport transport = new Transport("katib4j-suggestions")) {
      Server server = transport.server(new InetSocketAddress(PORT), List.of(new Answers(answer)));
      server.start().awaitTermination();
    }
  }

  private static Map<String, String> toMap(List<Pair> pairs) {
    Map<String, String> map = new LinkedHashMap<>();
    pairs.forEach(pair -> map.put(pair.getName(), pair.getValue()));
    return map;
  }

  private static List<Pair> toPairs(Map<String, String> map) {
    return map.entrySet().stream()
        .map(each -> Pair.newBuilder().setName(each.getKey()).setValue(each.getValue()).build())
        .collect(Collectors.toList());
  }

  private static final class Answers extends SuggestionGrpc.SuggestionImplBase {
    private final Function<SuggestionRequest, SuggestionReply> answer;

    Answers(Function<SuggestionRequest, SuggestionReply> answer) {
      this.answer = answer;
    }

    @Override
    public void getSuggestions(
        GetSuggestionsRequest request, StreamObserver<GetSuggestionsReply> observer) {
      SuggestionReply reply = answer.apply(new Request(request));
      if (reply.refusal() != null) {
        observer.onError(
            Status.FAILED_PRECONDITION.withDescription(reply.refusal()).asRuntimeException());
        return;
      }
      GetSuggestionsReply.Builder wire =
          GetSuggestionsReply.newBuilder().setAlgorithm(AlgorithmSettings.getDefaultInstance());
      reply
          .trials()
          .forEach(
              (name, values) ->
                  wire.addTrialsBuilder().setName(name).addAllAssignments(toPairs(values)));
      observer.onNext(wire.build());
      observer.onCompleted();
    }
  }

  private static final class Request implements SuggestionRequest {
    private final GetSuggestionsRequest wire;

    Request(GetSuggestionsRequest wire) {
      this.wire = wire;
    }

    @Override
    public int wanted() {
      return wire.getCurrentRequestNumber();
    }

    @Override
    public int given() {
      return wire.getTotalRequestNumber() - wanted();
    }

    @Override
    public int maxTrials() {
      return wire.getExperiment().getSpec().getMaxTrialCount();
    }

    @Override
    public int parallelTrials() {
      return wire.getExperiment().getSpec().getParallelTrialCount();
    }

    @Override
    public Map<String, String> settings() {
      return toMap(wire.getExperiment().getSpec().getAlgorithm().getSettingsList());
    }

    @Override
    public List<PastTrial> trials() {
      return wire.getTrialsList().stream().map(Past::new).collect(Collectors.toList());
    }
  }

  private static final class Past implements SuggestionRequest.PastTrial {
    private final GetSuggestionsRequest.Trial wire;

    Past(GetSuggestionsRequest.Trial wire) {
      this.wire = wire;
    }

    @Override
    public String name() {
      return wire.getName();
    }

    @Override
    public Map<String, String> parameters() {
      return toMap(wire.getSpec().getAssignments().getPairsList());
    }

    @Override
    public boolean hasEnded() {
      return hasFailed() || is(Condition.SUCCEEDED) || is(Condition.EARLY_STOPPED);
    }

    @Override
    public boolean hasFailed() {
      return is(Condition.FAILED) || is(Condition.KILLED) || is(Condition.METRICS_UNAVAILABLE);
    }

    @Override
    public Map<String, String> metrics() {
      return toMap(wire.getStatus().getMetrics().getPairsList());
    }

    @Override
    public long startedMillis() {
      return millis(wire.getStatus().getStartTime());
    }

    @Override
    public long finishedMillis() {
      return millis(wire.getStatus().getCompletionTime());
    }

    private boolean is(Condition condition) {
      return wire.getStatus().getCondition() == condition;
    }

    /** Go's time that is not set lies in the year 1. */
    private static long millis(String time) {
      return time.isEmpty() ? 0 : Math.max(0, Instant.parse(time).toEpochMilli());
    }
  }
}
