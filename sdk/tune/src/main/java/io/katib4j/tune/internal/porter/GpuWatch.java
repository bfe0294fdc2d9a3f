package io.katib4j.tune.internal.porter;

import io.katib4j.internal.Threads;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Finds out whether a trial that holds a GPU ever opens it. */
public final class GpuWatch {
  /** How the warning starts. */
  public static final String UNUSED = "The trial holds a GPU and has not used it";

  static final String WARNING =
      UNUSED
          + ", so it trains on the CPU. Put a library for GPUs on the class path, such as"
          + " nd4j-cuda, and choose a baseImage(...) with the CUDA that it needs. Or leave"
          + " gpus(...) unset.";

  /** Where GKE mounts the driver, which only NVIDIA's own images look in. */
  private static final String DRIVER = "/usr/local/nvidia/lib64";

  private static final Duration LOOK = Duration.ofSeconds(1);
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  private boolean used;

  /** Watches while that JVM lives, and warns once it has not used the GPU for long. */
  GpuWatch(Supervisor jvm, Consumer<String> say) {
    Threads.daemon(
        "katib4j-gpu",
        () -> {
          for (long looks = 0; !jvm.isGone() && !wasUsed(); looks++) {
            if (looks == PATIENCE.dividedBy(LOOK)) {
              say.accept(WARNING);
            }
            LockSupport.parkNanos(LOOK.toNanos());
          }
        });
  }

  static void addDriver(Map<String, String> environment) {
    if (Files.isDirectory(Path.of(DRIVER))) {
      environment.merge("LD_LIBRARY_PATH", DRIVER, (given, driver) -> given + ":" + driver);
    }
  }

  /** Returns whether a process of the trial has a device mapped, or has been seen to. */
  synchronized boolean wasUsed() {
    used =
        used
            || ProcessHandle.current()
                .descendants()
                .anyMatch(each -> mapsDevice(Path.of("/proc", Long.toString(each.pid()), "maps")));
    return used;
  }

  static boolean mapsDevice(Path maps) {
    try (Stream<String> lines = Files.lines(maps, StandardCharsets.ISO_8859_1)) {
      return lines.anyMatch(line -> line.contains(" /dev/nvidia") || line.contains(" /dev/dxg"));
    } catch (IOException | UncheckedIOException e) {
      return false;
    }
  }
}
