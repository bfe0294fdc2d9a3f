package io.katib4j.tune.internal.search;

import io.katib4j.internal.Names;
import io.katib4j.internal.Settings;
import io.katib4j.internal.trial.Placeholders;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Resources;
import io.katib4j.tune.internal.spec.Study;
import java.util.ArrayList;
import java.util.List;

/** Checks what a study gives its trials' JVMs. */
final class ResourceCheck {
  private static final long LEAST_MEMORY = 128 << 20;

  private ResourceCheck() {}

  /** With a part of the space refused, a placeholder may be of that part. */
  static List<String> problems(Study study, boolean wholeSpace) {
    Resources resources = study.resources();
    List<String> problems = new ArrayList<>();
    if (resources.cpu() != null && !(resources.cpu() >= 0.001 && resources.cpu() <= 100_000)) {
      problems.add(
          "cpu is " + resources.cpu() + ", but must be a number of cores, at least 0.001.");
    }
    if (resources.memoryBytes() != null && resources.memoryBytes() < LEAST_MEMORY) {
      problems.add(
          "memory is "
              + resources.memoryBytes()
              + " bytes, but a trial's JVM needs at least \"128Mi\".");
    }
    List<String> known =
        study.names().stream().map(name -> Placeholders.PARAMETERS + name).toList();
    resources
        .env()
        .forEach(
            (name, value) -> {
              if (!name.matches("[-._a-zA-Z][-._a-zA-Z0-9]*") || value.indexOf(0) >= 0) {
                problems.add(
                    "The environment variable "
                        + Names.quote(name)
                        + " must have a name of letters, digits, _, - and ., and a value with no"
                        + " NUL.");
              }
              if (name.equals(Settings.TRIAL_NAME) || name.equals(Settings.DB_MANAGER_ADDRESS)) {
                problems.add("The environment variable " + name + " is set by Katib4j. Remove it.");
              }
              if (wholeSpace) {
                problems.addAll(
                    Placeholders.OF_JVM.problems(
                        "The environment variable " + Names.quote(name), value, known));
              }
            });
    for (String option : resources.jvmOptions()) {
      String subject = "The JVM option " + Names.quote(option);
      if (!option.startsWith("-") && !isChoiceOfOptions(study, option)) {
        problems.add(subject + " must start with a hyphen. Join an option and its value with =.");
      }
      if (wholeSpace) {
        problems.addAll(Placeholders.OF_JVM.problems(subject, option, known));
      }
    }
    return problems;
  }

  private static boolean isChoiceOfOptions(Study study, String option) {
    return study.carried().stream()
        .anyMatch(
            each ->
                option.startsWith("${" + Placeholders.PARAMETERS + each.name() + "}")
                    && each.kind() == Dimension.Kind.CATEGORICAL
                    && each.choices().stream().allMatch(choice -> choice.startsWith("-")));
  }
}
