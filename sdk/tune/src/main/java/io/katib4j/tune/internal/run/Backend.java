package io.katib4j.tune.internal.run;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.KatibException;
import io.katib4j.Objective;
import io.katib4j.tune.internal.spec.Study;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A place where experiments run. Supporting another takes one of these and one {@link Run}. */
public interface Backend extends AutoCloseable {
  /** Starts an experiment, under the first free name that {@link Study#claimName} offers. */
  Run start(Study study, Map<String, Path> files, Objective objective);

  /** Submits a checked Katib Experiment. */
  default Run create(ObjectNode experiment, List<JsonNode> beside) {
    throw new KatibException(
        "Cannot create a manifest's Experiment "
            + location()
            + ": its containers need a cluster. Use KatibClient.connect().");
  }

  @Nullable Run find(String name);

  /** Deletes an experiment, and returns false if there is none. */
  default boolean delete(String name) {
    Run run = find(name);
    if (run != null) {
      run.delete();
    }
    return run != null;
  }

  static KatibException closedClient() {
    return new KatibException("This KatibClient is closed. Make a new one.");
  }

  List<String> list();

  /** Removes the stored bundles and outputs that no experiment uses. */
  void clean();

  /** Says where experiments are kept, as in "in the namespace team-a". */
  String location();

  @Override
  void close();
}
