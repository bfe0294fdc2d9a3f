package io.katib4j.tune.internal.search;

import io.katib4j.internal.Log;
import io.katib4j.internal.program.Program;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Study;
import java.util.List;
import java.util.Set;

/** Checks a command against its spec, before the first trial. */
public final class CommandCheck {
  private CommandCheck() {}

  public static void check(Program command, Study study, Set<String> files) {
    List<String> conditional =
        study.dimensions().stream()
            .filter(each -> !each.when().isEmpty())
            .map(Dimension::name)
            .toList();
    StudyCheck.refuse("The command", command.problems(study.names(), conditional, files));
    List<String> unreached =
        command.unreached(
            study.dimensions().stream().map(Dimension::name).toList(),
            study.resources().env().values());
    // No refusal: a script may start a JVM, which finds them all in its environment.
    if (!unreached.isEmpty()) {
      Log.warn(
          "No argument or variable of the command holds the parameters "
              + unreached
              + ". Unless it calls Katib.parameters() or reads KATIB4J_PARAMETERS, they change"
              + " nothing. Add the word ${trial.arguments}, or ${trialParameters.NAME} for each.");
    }
  }
}
