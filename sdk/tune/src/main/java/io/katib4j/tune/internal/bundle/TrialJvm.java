package io.katib4j.tune.internal.bundle;

import io.katib4j.tune.internal.spec.Resources;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The options and environment that fit a trial's JVM into its cores and memory.
 *
 * @param offHeap whether to set room aside for JavaCPP, which otherwise sizes itself from the heap
 */
public record TrialJvm(Resources resources, double cpu, long memoryBytes, boolean offHeap) {
  /** Options of this JVM that the same code needs in any other. */
  private static final List<String> INHERITED =
      List.of(
          "--add-opens=",
          "--add-exports=",
          "--enable-preview",
          "--enable-native-access=ALL-UNNAMED");

  private static final int BESIDE_HEAP = 160;

  public static String localJava() {
    return Path.of(System.getProperty("java.home"), "bin", "java").toString();
  }

  public static List<String> inheritedOptions() {
    return ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
        .filter(option -> INHERITED.stream().anyMatch(option::startsWith))
        .filter(option -> !option.contains("=jdk.compiler/"))
        .toList();
  }

  /** Returns the arguments of {@code java}, up to the parameters. */
  public List<String> arguments(String launcher) {
    long mebibytes = memoryBytes >> 20;
    // What the JVM needs beside its heap: classes, compiled code, stacks and buffers.
    long usable = mebibytes - Math.max(Math.min(BESIDE_HEAP, mebibytes * 5 / 8), mebibytes / 6);
    long heap = offHeap ? usable * 2 / 5 : usable;
    List<String> arguments = new ArrayList<>();
    if (!isSet("-X(ms|X:(Initial|Min)HeapSize|X:(Initial|Min|Max)RAM).*")) {
      arguments.add("-Xmx" + heap + "m");
    } else {
      // A fixed limit would overrule a percentage, and refuse a larger start. These yield to both.
      arguments.add("-XX:MaxRAM=" + mebibytes + "m");
      arguments.add("-XX:MaxRAMPercentage=" + 100 * heap / mebibytes);
    }
    if (offHeap) {
      arguments.add("-Dorg.bytedeco.javacpp.maxbytes=" + (usable - heap) + "m");
      arguments.add("-Dorg.bytedeco.javacpp.maxphysicalbytes=" + mebibytes + "m");
    }
    arguments.add("-XX:ActiveProcessorCount=" + cores());
    arguments.addAll(
        List.of(
            "-XX:+ExitOnOutOfMemoryError",
            "-XX:-CreateCoredumpOnCrash",
            "-Dfile.encoding=UTF-8",
            "-Dstdout.encoding=UTF-8",
            "-Dstderr.encoding=UTF-8"));
    // The command line would overrule what the spec sets in a variable.
    arguments.removeIf(ours -> variableOptions().anyMatch(theirs -> key(theirs).equals(key(ours))));
    arguments.addAll(inheritedOptions());
    arguments.addAll(resources.jvmOptions());
    arguments.addAll(List.of("-jar", launcher));
    return arguments;
  }

  public Map<String, String> environment() {
    Map<String, String> env = new LinkedHashMap<>();
    for (String variable : List.of("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")) {
      env.put(variable, Integer.toString(cores()));
    }
    env.putAll(resources.env());
    return env;
  }

  /**
   * Returns the MiB that it needs with a second process of that size. A large one has them to
   * spare.
   */
  public long mebibytesWith(int other) {
    long own = memoryBytes >> 20;
    return own + Math.max(0, Math.min(other, BESIDE_HEAP + other - own / 6));
  }

  private boolean isSet(String pattern) {
    return Stream.concat(resources.jvmOptions().stream(), variableOptions())
        .anyMatch(option -> option.matches(pattern));
  }

  private Stream<String> variableOptions() {
    return JvmSettings.OPTION_VARIABLES.stream()
        .flatMap(name -> Stream.of(resources.env().getOrDefault(name, "").split("\\s+")));
  }

  /** Returns what is equal for two options that set the same thing. */
  private static String key(String option) {
    return option
        .replaceFirst("^(-Xmx|-XX:MaxHeapSize).*", "-Xmx")
        .replaceFirst("^-XX:[-+]", "-XX:")
        .replaceFirst("=.*", "");
  }

  private int cores() {
    return (int) Math.ceil(cpu);
  }
}
