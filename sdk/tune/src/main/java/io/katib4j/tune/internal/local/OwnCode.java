package io.katib4j.tune.internal.local;

import io.katib4j.Objective;
import io.katib4j.internal.Clock;
import io.katib4j.internal.channel.Host;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * The code of an experiment in a folder whose trials run on threads. The folder has only the paths
 * of its files, so a later program brings the objective again.
 */
final class OwnCode implements Launcher.Factory {
  private final DiskArchive archive;
  private final AbandonedThreads abandoned = new AbandonedThreads(Clock.SYSTEM);
  private volatile @Nullable Objective objective;

  OwnCode(DiskArchive archive) {
    this.archive = archive;
  }

  @Override
  public void use(Objective given) {
    objective = given;
  }

  @Override
  public Launcher create(Study study, Host host) throws IOException {
    Objective known = objective;
    if (known == null) {
      throw new Archive.Broken(
          "inProcess(folder) made it, which does not store the objective. In a program, call get(\""
              + study.name()
              + "\").resume(objective) first.");
    }
    return new ThreadLauncher(study, archive.ownFiles(), known, archive, host, abandoned);
  }
}
