package io.katib4j.tune.internal.porter;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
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

  private GpuWatch() {}

  static void addDriver(Map<String, String> environment) {
    if (Files.isDirectory(Path.of(DRIVER))) {
      environment.merge("LD_LIBRARY_PATH", DRIVER, (given, driver) -> given + ":" + driver);
    }
  }

  /** Returns whether a process of the trial has a device mapped. */
  static boolean isInUse() {
    return ProcessHandle.current()
        .descendants()
        .anyMatch(each -> mapsDevice(Path.of("/proc", Long.toString(each.pid()), "maps")));
  }

  static boolean mapsDevice(Path maps) {
    try (Stream<String> lines = Files.lines(maps, StandardCharsets.ISO_8859_1)) {
      return lines.anyMatch(line -> line.contains(" /dev/nvidia") || line.contains(" /dev/dxg"));
    } catch (IOException | UncheckedIOException e) {
      return false;
    }
  }
}
