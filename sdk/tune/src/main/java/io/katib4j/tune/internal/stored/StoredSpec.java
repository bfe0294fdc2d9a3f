package io.katib4j.tune.internal.stored;

import static io.katib4j.tune.internal.stored.Formats.possible;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.tune.internal.search.ConditionCheck;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Protocol;
import io.katib4j.tune.internal.spec.Rules;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A study in any format. Only its time budget is stored in another place than it has it. */
public final class StoredSpec {
  private StoredSpec() {}

  public static ObjectNode of(Study study) {
    ObjectNode spec = Formats.write(study);
    move(spec.path("budget"), "timeMillis", spec.path("limits"), "timeBudgetMillis");
    return spec;
  }

  public static String toJson(Study study) {
    return of(study).toString();
  }

  /** Returns a study for an export: without earlier trials, and what may hold a secret. */
  public static ObjectNode toShare(Study study) {
    ObjectNode spec = of(study.withPriors(List.of()).withCommand(null));
    spec.withObject("/resources/env").removeAll();
    spec.withArray("/resources/jvmOptions").removeAll();
    return spec;
  }

  /** Reads a study, and refuses one that is damaged or lacks what it needs. */
  public static Study fromJson(String json) throws IOException {
    return from(Formats.parse(json));
  }

  static Study from(JsonNode spec) throws IOException {
    move(spec.path("limits"), "timeBudgetMillis", spec.path("budget"), "timeMillis");
    Study study = Formats.read(spec, Study.class);
    Protocol protocol = study.protocol();
    possible("set of conditions", new ConditionCheck(study.dimensions()).problems().isEmpty());
    possible("repeats", protocol.repeats() >= 1 && protocol.repeats() <= Protocol.MAX_REPEATS);
    possible("patience", protocol.patience() == null || protocol.patience() > 0);
    possible("set of rules", new Rules(study).problems().isEmpty());
    Map<String, String> strays = new HashMap<>(protocol.guesses());
    for (Dimension each : study.dimensions()) {
      strays.remove(each.name(), each.canonical(strays.getOrDefault(each.name(), "")));
    }
    possible("set of guesses", strays.isEmpty());
    possible("cost", protocol.cost() == null || study.goal().tracked().contains(protocol.cost()));
    return study;
  }

  private static void move(JsonNode from, String name, JsonNode to, String newName) {
    if (from.has(name) && from instanceof ObjectNode source && to instanceof ObjectNode target) {
      target.set(newName, source.remove(name));
    }
  }
}
