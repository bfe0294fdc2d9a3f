package io.katib4j.tune.internal.stored;

import static io.katib4j.tune.internal.stored.Formats.constant;
import static io.katib4j.tune.internal.stored.Formats.need;

import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The head of a local experiment's folder. Any field of what is read may be missing. */
public record StoredExperiment(
    @Nullable Integer format,
    @Nullable String state,
    @Nullable String message,
    @Nullable StoredSpec spec) {
  private static final int FORMAT = 1;

  public static StoredExperiment of(Study study, ExperimentState state, String message) {
    return new StoredExperiment(FORMAT, state.name(), message, StoredSpec.of(study));
  }

  /** Reads an experiment with no trials, and refuses one that is newer, damaged or incomplete. */
  public static Snapshot fromJson(String subject, String json) throws IOException {
    // The version comes first, since a newer format may have any shape.
    int version = Formats.read(json, JsonNode.class).path("format").asInt();
    Formats.check(subject, version, FORMAT);
    if (version < 1) {
      throw new IOException("it is not a Katib4j experiment");
    }
    StoredExperiment stored = Formats.read(json, StoredExperiment.class);
    return new Snapshot(
        need("spec", stored.spec).toStudy(),
        constant("state", stored.state, ExperimentState.class),
        need("message", stored.message),
        List.of(),
        List.of(),
        null);
  }
}
