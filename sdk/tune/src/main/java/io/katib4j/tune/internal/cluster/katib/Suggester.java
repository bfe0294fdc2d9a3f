package io.katib4j.tune.internal.cluster.katib;

import static java.util.Objects.requireNonNull;

import io.katib4j.internal.Clock;
import io.katib4j.internal.trial.Conditions;
import io.katib4j.internal.trial.ParameterCodec;
import io.katib4j.proto.SuggestionReply;
import io.katib4j.proto.SuggestionRequest;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.engine.Ending;
import io.katib4j.tune.internal.engine.Engine;
import io.katib4j.tune.internal.engine.Judge;
import io.katib4j.tune.internal.engine.MetricSummary;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.host.PodHost;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Protocol;
import io.katib4j.tune.internal.spec.Study;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * Answers Katib's controller from the engine. Katib says which trials there are and which have
 * failed, and the host has their results.
 */
final class Suggester {
  /** How a refusal starts that is no fault. */
  static final String OVER = "The search is over.";

  /**
   * The setting that has the experiment's key. Katib shows no other proof, and a stranger lacks
   * this one.
   */
  static final String KEY = "katib4j-key";

  private final ServiceConfig config;
  private final Clock clock;
  private final Study first;
  private final Codecs codecs;
  private final PodHost host;

  Suggester(ServiceConfig config, PodHost host, Clock clock) {
    this.config = config;
    this.clock = clock;
    this.host = host;
    this.first = host.study;
    this.codecs = new Codecs(first, Encoding.REAL::codec);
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
    Map<Integer, TrialRecord> stored = new TreeMap<>();
    host.suggested().forEach(trial -> stored.put(trial.number(), trial));
    NavigableMap<Integer, TrialRecord> trials = history(request, stored);
    TimeSpent spent = new TimeSpent(clock.millis());
    request.trials().forEach(trial -> spent.add(trial.startedMillis(), trial.finishedMillis()));
    Engine engine =
        new Engine(
            study,
            List.copyOf(trials.values()),
            spent.less(config.pausedMillis()),
            host.stopper,
            clock);
    Ending ending = engine.ending();
    if (ending != null) {
      return SuggestionReply.refuse(OVER + " " + ending.message().lines().findFirst().orElse(""));
    }

    Map<String, Map<String, String>> points = new LinkedHashMap<>();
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
      // Katib may not have got the last reply.
      TrialRecord again = stored.get(number);
      boolean isNew =
          again != null
              && trials.values().stream()
                  .noneMatch(trial -> trial.parameters().equals(again.parameters()));
      TrialRecord trial =
          open(number, isNew ? requireNonNull(again).parameters() : engine.propose());
      engine.put(trial);
      trials.put(number, trial);
      host.note(trial);
      points.put(trial.name(), carried(trial, engine));
    }
    return SuggestionReply.of(points);
  }

  private Map<String, String> carried(TrialRecord trial, Engine engine) {
    Map<String, String> carried = new LinkedHashMap<>();
    for (Dimension each : first.dimensions()) {
      carried.put(
          each.name(),
          ParameterCodec.escape(trial.parameters().getOrDefault(each.name(), Conditions.INACTIVE)));
    }
    if (first.protocol().repeats() > 1) {
      carried.put(Protocol.REPEAT_PARAMETER, Integer.toString(engine.repeatOf(trial)));
    }
    return carried;
  }

  private NavigableMap<Integer, TrialRecord> history(
      SuggestionRequest request, Map<Integer, TrialRecord> stored) {
    NavigableMap<Integer, TrialRecord> trials = new TreeMap<>();
    List<SuggestionRequest.PastTrial> foreign = new ArrayList<>();
    for (SuggestionRequest.PastTrial trial : request.trials()) {
      int number = config.numberOf(trial.name());
      TrialRecord own = stored.get(number);
      if (number == 0) {
        foreign.add(trial);
      } else if (own != null && !own.metrics().isEmpty() && !trial.hasFailed()) {
        trials.put(number, own);
      } else {
        // It runs, has failed, or was known to a host with no claim. Kubernetes has the last word
        // on a failure.
        TrialRecord told = record(number, trial);
        if (told.metrics().isEmpty()) {
          host.note(told);
        }
        trials.put(number, told);
      }
    }
    // Katib leaves out those that it has yet to create. Beyond the number that it has been given,
    // it has none.
    for (TrialRecord own : stored.values()) {
      if (trials.size() + foreign.size() < request.given()) {
        trials.putIfAbsent(own.number(), open(own.number(), own.parameters()));
      }
    }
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
