package io.katib4j.tune.internal.host;

import io.katib4j.internal.channel.Wire;
import io.katib4j.tune.internal.porter.FileService;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Knows which pod runs which attempt. It refuses a caller that is not of a trial's latest one. */
public interface AttemptPods {
  TrialFiles files(FileService.Pass pass) throws IOException;

  /** Returns the file of the trial's point log. */
  Path points(FileService.Pass pass) throws IOException;

  /** Does as {@link FileService#tell}. */
  FileService.Heard tell(
      FileService.Pass pass, long offset, byte[] bytes, FileService.@Nullable Ending ending)
      throws IOException;

  /** Does as {@link FileService#next}. */
  default FileService.Turn next(String worker) throws IOException {
    throw new Wire.Refusal("Katib starts this experiment's trials");
  }
}
