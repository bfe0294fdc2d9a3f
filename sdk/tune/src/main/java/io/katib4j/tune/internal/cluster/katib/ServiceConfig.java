package io.katib4j.tune.internal.cluster.katib;

import io.katib4j.tune.internal.spec.Study;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What our suggestion service knows beyond Katib's requests. Its pod has it as an annotation.
 *
 * @param spec the study as it is stored
 * @param limitsFailures whether Katib has a limit on failures, which its requests leave out
 */
record ServiceConfig(
    String name,
    String key,
    String spec,
    boolean limitsFailures,
    long pausedMillis,
    @Nullable Long timeMillis) {
  static ServiceConfig of(ExperimentView experiment, Study study) {
    return new ServiceConfig(
        experiment.name(),
        experiment.key(),
        experiment.annotation(Annotations.SPEC),
        experiment.budget().maxFailedTrials() != null,
        // Any change restarts the pod.
        study.budget().timeMillis() == null ? 0 : experiment.pausedMillis(),
        study.budget().timeMillis());
  }

  /** Katib's database knows no namespaces, so a trial's name has part of the experiment's key. */
  String trialName(int number) {
    return name + "-t" + number + "-" + key.substring(key.length() - 8);
  }

  int numberOf(String trial) {
    return numberOf(name, key, trial);
  }

  /** Returns the number in a name from {@link #trialName}, or 0 for any other. */
  static int numberOf(String name, String key, String trial) {
    Matcher parts =
        Pattern.compile(name + "-t([1-9]\\d{0,8})-" + key.substring(key.length() - 8))
            .matcher(trial);
    return parts.matches() ? Integer.parseInt(parts.group(1)) : 0;
  }
}
