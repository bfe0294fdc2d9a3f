package io.katib4j.tune.internal.command;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import io.katib4j.KatibException;
import io.katib4j.tune.internal.display.SpecText;
import io.katib4j.tune.internal.local.NamedFiles;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Invocation;
import io.katib4j.tune.internal.spec.Study;
import io.katib4j.tune.internal.stored.StoredSpec;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Tells whether a search is the one that an experiment has run, apart from its budgets. */
final class Differences {
  private Differences() {}

  static void refuse(Snapshot stored, Study wanted, boolean onCluster) {
    List<String> found = ofSpecs(stored.study(), wanted);
    Invocation was = stored.study().command();
    Invocation now = requireNonNullElse(wanted.command(), Invocation.SEALED);
    if (was == null || was.words().isEmpty()) {
      found.add("it has no command on record that this user can read");
    } else {
      if (!was.words().equals(now.words())) {
        found.add("the command was " + was.words() + " and is " + now.words());
      }
      if (!onCluster && !was.directory().equals(now.directory())) {
        found.add("the directory was " + was.directory() + " and is " + now.directory());
      }
      keysThatDiffer(Maps.filterKeys(was.digests(), Invocation::isShipped), now.digests())
          .forEach(name -> found.add("the file " + name + " has changed"));
    }
    String refusal = "Cannot continue " + wanted.name() + ": ";
    if (!found.isEmpty()) {
      throw new KatibException(
          refusal
              + String.join("; ", found)
              + ". Only the budgets may differ. Undo that, or give another name, with startFrom to"
              + " learn from this one.");
    }
    try {
      if (!onCluster) {
        NamedFiles.requireUnchanged(stored);
      }
    } catch (IOException e) {
      throw new KatibException(refusal + e.getMessage(), e);
    }
  }

  private static List<String> ofSpecs(Study stored, Study given) {
    // Earlier trials are left out, as the experiment that they come from may have gone on.
    Study was = stored.withPriors(List.of()).withCommand(null);
    Study now = given.withPriors(List.of()).withCommand(null).withBudget(was.budget());
    String seed = was.algorithm().settings().get(AlgorithmSpec.SEED);
    if (seed != null && !now.algorithm().settings().containsKey(AlgorithmSpec.SEED)) {
      now = now.withAlgorithm(now.algorithm().with(AlgorithmSpec.SEED, seed));
    }
    Set<String> parts = keysThatDiffer(parts(was), parts(now));
    List<String> found = new ArrayList<>();
    if (parts.isEmpty()) {
      return found;
    }
    Map<String, String> before = SpecText.facts(was);
    Map<String, String> after = SpecText.facts(now);
    for (String key : keysThatDiffer(before, after)) {
      found.add(
          key
              + " was "
              + before.getOrDefault(key, "not set")
              + " and is "
              + after.getOrDefault(key, "not set"));
    }
    keysThatDiffer(was.resources().env(), now.resources().env())
        .forEach(name -> found.add("the variable " + name + " differs"));
    // The facts are cut short, and hide what may be a secret.
    if (found.isEmpty()) {
      found.add("the spec differs in its " + String.join(" and ", parts));
    }
    return found;
  }

  private static Map<String, Object> parts(Study study) {
    Map<String, Object> parts = new HashMap<>();
    StoredSpec.of(study).forEachEntry(parts::put);
    return parts;
  }

  private static <V> Set<String> keysThatDiffer(Map<String, V> one, Map<String, V> other) {
    return Sets.difference(
        Sets.union(one.keySet(), other.keySet()),
        Maps.difference(one, other).entriesInCommon().keySet());
  }
}
