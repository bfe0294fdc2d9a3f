package io.katib4j.tune.internal.bundle;

import io.katib4j.internal.Log;
import io.katib4j.tune.internal.PrivateFolders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;

/** A user's own random bytes, by which a large objective is sealed alike in each of their runs. */
final class Salt {
  private static final int BYTES = 32;

  private Salt() {}

  static synchronized byte[] of(Path home) {
    byte[] fresh = new byte[BYTES];
    new SecureRandom().nextBytes(fresh);
    try {
      Path file = PrivateFolders.ensure(home.resolve(".katib4j-seal")).resolve("salt");
      byte[] kept = Files.exists(file) ? Files.readAllBytes(file) : new byte[0];
      if (kept.length == BYTES) {
        return kept;
      }
      Files.write(file, fresh);
    } catch (IOException e) {
      Log.info("The objective will be uploaded anew each time, as its salt cannot be kept: " + e);
    }
    return fresh;
  }
}
