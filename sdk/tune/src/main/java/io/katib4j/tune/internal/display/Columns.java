package io.katib4j.tune.internal.display;

import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Dimension;
import java.util.List;
import java.util.stream.Stream;

/** The parameter columns of a result. */
final class Columns {
  private Columns() {}

  /** Returns the declared parameters, then any that only trials have, as under NAS. */
  static List<String> parameters(Snapshot snapshot) {
    return Stream.concat(
            snapshot.study().dimensions().stream().map(Dimension::name),
            snapshot.trials().stream().flatMap(trial -> trial.parameters().keySet().stream()))
        .distinct()
        .toList();
  }
}
