package io.katib4j.internal.trial;

import io.katib4j.internal.Trees;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/** Where a trial's checkpoints and its spool lie, beside its output folder. */
public final class CheckpointPaths {
  /** A checkpoint's copy of the output folder. */
  public static final String FILES = "files";

  /** A checkpoint's point log, which may have grown past its length. */
  public static final String POINTS = "points";

  /** The file that holds that length. */
  public static final String LENGTH = "length";

  private CheckpointPaths() {}

  /** Returns the file in which an attempt keeps its points. */
  public static Path spool(Path output) {
    return output.resolveSibling(output.getFileName() + ".spool");
  }

  /** Returns the folder of the checkpoints, each of which has its number as its name. */
  public static Path checkpoints(Path output) {
    return output.resolveSibling(output.getFileName() + ".checkpoint");
  }

  public static @Nullable Path latest(Path output) throws IOException {
    return Trees.list(checkpoints(output)).stream()
        .filter(each -> number(each) > 0)
        .max(Comparator.comparingLong(CheckpointPaths::number))
        .orElse(null);
  }

  static long number(Path state) {
    String name = String.valueOf(state.getFileName());
    return name.matches("\\d{1,18}") ? Long.parseLong(name) : 0;
  }
}
