package io.katib4j.tune.internal.search;

import io.katib4j.internal.Names;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Rules;
import io.katib4j.tune.internal.spec.Study;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Checks a study's baseline and rules. Its space must have no problem. */
final class ProtocolCheck {
  private ProtocolCheck() {}

  static List<String> problems(Study study) {
    List<String> problems = new ArrayList<>(new Rules(study).problems());
    if (problems.isEmpty() && !study.protocol().rules().isEmpty()) {
      List<Dimension> searched = Points.searched(study);
      if (AllowedShare.points(study, searched) == 0) {
        problems.add(
            (Dimension.points(searched) <= AllowedShare.MAX_COUNTED
                    ? "No point of the space meets"
                    : "Fewer than 1 in " + AllowedShare.RAREST + " points of the space meet")
                + " the rules "
                + study.protocol().rules()
                + ". Loosen them, or work one parameter out from the others in the objective.");
      }
    }
    if (!study.protocol().baseline().isEmpty()) {
      baseline(study, problems);
    }
    return problems;
  }

  private static void baseline(Study study, List<String> problems) {
    Map<String, String> values = study.protocol().baseline();
    List<String> names = study.dimensions().stream().map(Dimension::name).toList();
    for (String name : values.keySet()) {
      if (!names.contains(name)) {
        problems.add(
            "baseline names "
                + Names.quote(name)
                + ", which is not a parameter."
                + Names.suggestion(name, names));
      }
    }
    Predicate<String> active = study.conditions().activity(values::get);
    for (Dimension each : study.dimensions()) {
      String value = values.get(each.name());
      String name = Names.quote(each.name());
      if (value == null && active.test(each.name())) {
        problems.add("baseline has no value for " + name + ". Add the one that you use now.");
      } else if (value != null && !each.isOfItsType(value)) {
        problems.add(
            "baseline gives "
                + name
                + " the value "
                + Names.quote(value)
                + ", but it takes "
                + (each.kind() == Dimension.Kind.INT ? "whole numbers." : "numbers."));
      }
    }
  }
}
