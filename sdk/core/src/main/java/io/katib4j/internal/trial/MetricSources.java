package io.katib4j.internal.trial;

import io.katib4j.KatibException;
import io.katib4j.internal.Names;
import java.lang.ref.WeakReference;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.WeakHashMap;

/**
 * Which model each judged metric of a trial comes from. Of several, as with folds, the luckiest
 * would stand for the trial.
 */
public final class MetricSources {
  private static final Map<RunningTrial, MetricSources> BY_TRIAL =
      Collections.synchronizedMap(new WeakHashMap<>());

  /** Weak, since a model is large and leads back to its trial. */
  private final Map<String, WeakReference<Object>> models = new HashMap<>();

  private boolean scored;

  private MetricSources() {}

  public static MetricSources of(RunningTrial trial) {
    return BY_TRIAL.computeIfAbsent(trial, key -> new MetricSources());
  }

  /** Notes that the trial returns its score, and so may train any number of models. */
  public synchronized void expectScore() {
    scored = true;
  }

  /** Takes judged metrics that a model is about to report, unless another model has. */
  @SuppressWarnings("ReferenceEquality")
  public synchronized void enter(Object model, Collection<String> metrics) {
    for (String metric : metrics) {
      if (!scored
          && models.computeIfAbsent(metric, key -> new WeakReference<>(model)).get() != model) {
        throw new KatibException(
            "Cannot report "
                + Names.quote(metric)
                + " for a second model in one trial: the luckiest model would count. For folds,"
                + " return their mean with Objective.scored(...), or set repeats(n) and train the"
                + " fold trial.repeat(). If only one model is to be judged, rename the other's"
                + " metric.");
      }
    }
  }
}
