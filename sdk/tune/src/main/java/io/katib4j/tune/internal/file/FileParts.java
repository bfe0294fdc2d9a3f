package io.katib4j.tune.internal.file;

import com.google.common.collect.Maps;
import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Stopping;
import io.katib4j.tune.internal.spec.Study;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Parts of a study as a file has them. What is null or empty is left out. */
final class FileParts {
  private FileParts() {}

  static @Nullable Object rule(Study study) {
    Stopping rule = study.stopping();
    if (rule == null || rule.rule() == Stopping.Rule.AUTO) {
      return rule == null ? null : "auto";
    }
    return Map.of(
        rule.rule() == Stopping.Rule.MEDIAN ? "median" : "successiveHalving",
        List.of(rule.firstStep(), rule.number()));
  }

  static Object parameters(Study study) {
    Map<String, Object> all = new LinkedHashMap<>();
    Map<String, String> guesses = study.protocol().guesses();
    study
        .dimensions()
        .forEach(each -> all.put(each.name(), Searches.write(each, guesses.get(each.name()))));
    return all;
  }

  static Object aims(Study study, boolean maximize) {
    return study.goal().aims().stream()
        .filter(aim -> aim.maximize() == maximize)
        .map(Goal.Aim::metric)
        .toList();
  }

  static Object bounds(Study study, boolean atMost) {
    Map<String, Double> all = new LinkedHashMap<>();
    study.goal().constraints().stream()
        .filter(each -> each.atMost() == atMost)
        .forEach(each -> all.merge(each.metric(), each.bound(), atMost ? Math::min : Math::max));
    return all;
  }

  static Object additional(Study study) {
    Stream<String> implied =
        Stream.concat(study.goal().judged().stream(), Stream.ofNullable(study.protocol().cost()));
    return study.goal().tracked().equals(implied.distinct().toList())
        ? List.of()
        : study.goal().additional();
  }

  static @Nullable Object seed(Study study) {
    return study.algorithm().settings().containsKey(AlgorithmSpec.SEED) ? study.seed() : null;
  }

  static Object settings(Study study) {
    return Maps.filterKeys(study.algorithm().settings(), name -> !AlgorithmSpec.SEED.equals(name));
  }

  /** Values are secret, unless they are a placeholder and nothing else. */
  static Object env(Study study) {
    Map<String, Object> all = new LinkedHashMap<>();
    study
        .resources()
        .env()
        .forEach(
            (name, value) ->
                all.put(
                    name, value.matches("\\$\\{trial[^}]*}") ? value : Map.of("fromEnv", name)));
    return all;
  }

  static @Nullable Object time(@Nullable Long millis) {
    return millis == null ? null : millis % 1000 == 0 ? millis / 1000 + "s" : millis + "ms";
  }

  static @Nullable Object size(@Nullable Long bytes) {
    return bytes == null || bytes % (1 << 20) != 0 ? bytes : (bytes >> 20) + "Mi";
  }

  static @Nullable Object unless(Object usual, Object value) {
    return usual.equals(value) ? null : value;
  }
}
