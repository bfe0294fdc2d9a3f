package io.katib4j.tune.internal.cluster.katib;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.KatibException;
import io.katib4j.internal.Clock;
import io.katib4j.internal.trial.Conditions;
import io.katib4j.internal.trial.ParameterCodec;
import io.katib4j.proto.SuggestionReply;
import io.katib4j.proto.SuggestionRequest;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.engine.Ending;
import io.katib4j.tune.internal.engine.Engine;
import io.katib4j.tune.internal.engine.Judge;
import io.katib4j.tune.internal.engine.MetricSummary;
import io.katib4j.tune.internal.engine.Referee;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Protocol;
import io.katib4j.tune.internal.spec.Study;
import io.katib4j.tune.internal.stored.StoredSpec;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * Answers Katib's controller from the engine. Each request holds the whole history, so a new pod
 * goes on where the last one was.
 */
final class Suggester {
  /** How a refusal starts that is no fault. */
  static final String OVER = "The search is over.";

  /**
   * The setting that holds the points of unfinished trials. Katib stores it together with a reply,
   * so it covers those that are suggested and not yet created, and those that Katib leaves out.
   */
  static final String OPEN = "katib4j-open-trials";

  /**
   * The setting that has the experiment's key. Katib shows no other proof, and a stranger lacks
   * this one.
   */
  static final String KEY = "katib4j-key";

  private final ServiceConfig config;
  private final Clock clock;
  private final Study first;
  private final Codecs codecs;
  private final Referee referee;

  /** The points of the last reply, which Katib may not have got. */
  private Map<Integer, Map<String, String>> offered = Map.of();

  Suggester(ServiceConfig config, Clock clock) throws IOException {
    this.config = config;
    this.clock = clock;
    this.first = StoredSpec.fromJson(config.spec());
    this.codecs = new Codecs(first, Encoding.REAL::codec);
    this.referee = new Referee(first);
  }

  Study study() {
    return first;
  }

  /** Returns the half of its engines that lasts from one request to the next. */
  Referee referee() {
    return referee;
  }

  synchronized SuggestionReply answer(SuggestionRequest request) {
    // Katib itself applies the limit on failures, if there is one.
    Study study =
        Budgets.fromKatib(
            first,
            new Budget(
                request.maxTrials() > 0 ? request.maxTrials() : Integer.MAX_VALUE,
                request.parallelTrials(),
                config.limitsFailures() ? Integer.MAX_VALUE : null,
                config.timeMillis()));
    NavigableMap<Integer, TrialRecord> trials = history(request);
    TimeSpent spent = new TimeSpent(clock.millis());
    request.trials().forEach(trial -> spent.add(trial.startedMillis(), trial.finishedMillis()));
    Engine engine =
        new Engine(
            study, List.copyOf(trials.values()), spent.less(config.pausedMillis()), referee, clock);
    Ending ending = engine.ending();
    if (ending != null) {
      return SuggestionReply.refuse(OVER + " " + ending.message().lines().findFirst().orElse(""));
    }

    Map<Integer, Map<String, String>> points = new LinkedHashMap<>();
    int next = Math.max(request.given() + 1, engine.nextNumber());
    for (int number = next; number < next + request.wanted(); number++) {
      if (engine.isExhausted()) {
        return SuggestionReply.refuse(
            "The search space has only "
                + points.size()
                + " untried points, and Katib asks for "
                + request.wanted()
                + ". Lower maxTrialCount to "
                + Engine.capacity(study)
                + ".");
      }
      Map<String, String> again = offered.get(number);
      boolean isNew =
          again != null
              && trials.values().stream().noneMatch(trial -> trial.parameters().equals(again));
      TrialRecord trial = open(number, isNew ? requireNonNull(again) : engine.propose());
      engine.put(trial);
      trials.put(number, trial);
      points.put(number, trial.parameters());
    }
    offered = points;
    return reply(points, trials, engine);
  }

  private SuggestionReply reply(
      Map<Integer, Map<String, String>> points, Map<Integer, TrialRecord> all, Engine engine) {
    Map<String, Map<String, String>> named = new LinkedHashMap<>();
    points.forEach(
        (number, values) -> {
          Map<String, String> carried = new LinkedHashMap<>();
          first
              .dimensions()
              .forEach(
                  each ->
                      carried.put(
                          each.name(),
                          ParameterCodec.escape(
                              values.getOrDefault(each.name(), Conditions.INACTIVE))));
          if (first.protocol().repeats() > 1) {
            carried.put(
                Protocol.REPEAT_PARAMETER,
                Integer.toString(engine.repeatOf(requireNonNull(all.get(number)))));
          }
          named.put(config.trialName(number), carried);
        });
    ObjectNode open = Json.object();
    all.values().stream()
        .filter(trial -> !trial.state().isFinished() && config.numberOf(trial.name()) != 0)
        .forEach(
            trial ->
                trial
                    .parameters()
                    .forEach(
                        (name, value) ->
                            open.withObjectProperty(Integer.toString(trial.number()))
                                .put(name, ParameterCodec.escape(value))));
    return SuggestionReply.of(named, Map.of(OPEN, open.toString()));
  }

  private NavigableMap<Integer, TrialRecord> history(SuggestionRequest request) {
    NavigableMap<Integer, TrialRecord> trials = new TreeMap<>();
    List<SuggestionRequest.PastTrial> foreign = new ArrayList<>();
    for (SuggestionRequest.PastTrial trial : request.trials()) {
      int number = config.numberOf(trial.name());
      if (number == 0) {
        foreign.add(trial);
      } else {
        trials.put(number, record(number, trial));
      }
    }
    // Beyond the number that Katib has been given, it has deleted them.
    stillOpen(request)
        .forEach(
            (number, values) -> {
              if (trials.size() + foreign.size() < request.given()) {
                trials.putIfAbsent(number, open(number, codecs.decode(values)));
              }
            });
    // Trials of Katib's own service, from a time when it stood in, take the numbers that are free.
    foreign.sort(
        Comparator.comparingLong(SuggestionRequest.PastTrial::startedMillis)
            .thenComparing(SuggestionRequest.PastTrial::name));
    int free = 1;
    for (SuggestionRequest.PastTrial trial : foreign) {
      while (trials.containsKey(free)) {
        free++;
      }
      trials.put(free, record(free, trial));
    }
    return trials;
  }

  private static Map<Integer, Map<String, String>> stillOpen(SuggestionRequest request) {
    try {
      return Json.MAPPER.readValue(
          request.settings().getOrDefault(OPEN, "{}"),
          new TypeReference<TreeMap<Integer, Map<String, String>>>() {});
    } catch (JsonProcessingException e) {
      throw new KatibException("The Suggestion's setting " + OPEN + " is damaged.", e);
    }
  }

  private TrialRecord open(int number, Map<String, String> values) {
    return TrialRecord.open(number, config.trialName(number), TrialState.PENDING, "", values, 0);
  }

  private TrialRecord record(int number, SuggestionRequest.PastTrial trial) {
    TrialRecord open =
        TrialRecord.open(
            number,
            trial.name(),
            TrialState.RUNNING,
            "",
            codecs.decode(trial.parameters()),
            trial.startedMillis());
    if (!trial.hasEnded()) {
      return open;
    }
    Map<String, MetricSummary> metrics = new HashMap<>();
    trial
        .metrics()
        .forEach(
            (name, text) -> {
              double value = MetricSummary.parse(text);
              if (Double.isFinite(value)) {
                metrics.put(name, MetricSummary.of(value));
              }
            });
    return Judge.finish(
        open,
        first.goal(),
        trial.hasFailed() ? "See the log of " + trial.name() + "." : null,
        metrics,
        trial.finishedMillis());
  }
}
