package io.katib4j.tune.internal.search;

import io.katib4j.tune.internal.spec.Prior;
import io.katib4j.tune.internal.spec.Study;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Says when a point of an earlier search may run again: once no new one is left, or once some
 * earlier point has come out differently. Points go by their {@link Points#key}.
 */
final class Reruns {
  private final Map<List<String>, Result> finished = new HashMap<>();

  /** Those that would only repeat their result, if nothing has changed. */
  private final Set<List<String>> deferred = new HashSet<>();

  private long newLeft;
  private boolean changed;

  Reruns(Study study, Points points) {
    for (Prior prior : study.priors()) {
      Map<String, String> values = prior.parameters();
      List<String> key = points.key(values);
      if (!prior.partial()) {
        finished.put(key, Result.of(study.goal(), prior.values(), false, true));
      }
      if (prior.same()
          && points.written(values).equals(points.inSpace(values))
          && !points.isQueued(key)) {
        deferred.add(key);
      }
    }
    this.newLeft = points.capacity() - deferred.size();
  }

  boolean allows(List<String> key) {
    return changed || newLeft <= 0 || !deferred.contains(key);
  }

  /** Notes that a point of a finite space has its first trial. */
  void use(List<String> key) {
    newLeft -= deferred.contains(key) ? 0 : 1;
  }

  void tell(List<String> key, Result result) {
    Result before = finished.get(key);
    changed |= before != null && !result.partial() && !before.isAlike(result);
  }
}
