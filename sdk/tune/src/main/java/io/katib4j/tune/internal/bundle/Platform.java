package io.katib4j.tune.internal.bundle;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The Linux platform that pods run on, and which native jars belong to it.
 *
 * @param architecture as Kubernetes names it: amd64, arm64, ppc64le or s390x
 */
public record Platform(String architecture) {
  private static final String SYSTEMS = "linux|windows|win|macosx|macos|osx|darwin|android|ios";
  private static final String CPUS =
      "x86_64|x86|x64|amd64|arm64|aarch64|aarch_64|armhf|arm|ppc64le|s390x|riscv64";

  /** A Maven classifier at the end of a jar's name, such as {@code -linux-x86_64-avx2.jar}. */
  private static final Pattern JAR =
      Pattern.compile("(.+?)-(" + SYSTEMS + ")-(" + CPUS + ")(-[a-z0-9.-]+)?\\.jar");

  /** JavaCPP's folders of natives, as they appear inside a fat jar. */
  private static final Pattern ENTRY =
      Pattern.compile(
          "(?:org/bytedeco|org/nd4j|lib)/(?:.*/)?(" + SYSTEMS + ")-(" + CPUS + ")(?:-[^/]+)?/.*");

  boolean excludesJar(String name) {
    Matcher parts = JAR.matcher(name);
    return parts.matches() && !isMine(parts.group(2), parts.group(3));
  }

  boolean excludesEntry(String name) {
    Matcher parts = ENTRY.matcher(name);
    return parts.matches() && !isMine(parts.group(1), parts.group(2));
  }

  /** Refuses a class path on which a library has natives for other platforms and none for this. */
  void requireNatives(List<String> jarNames) {
    Map<String, Boolean> libraries = new TreeMap<>();
    for (String name : jarNames) {
      Matcher parts = JAR.matcher(name);
      // Netty's transports are optional, and each exists for one system only.
      if (parts.matches() && !name.startsWith("netty-")) {
        libraries.merge(parts.group(1), isMine(parts.group(2), parts.group(3)), Boolean::logicalOr);
      }
    }
    require(libraries);
  }

  /** The same for the entries of a fat jar. */
  void requireNativeEntries(List<String> entryNames) {
    Map<String, Boolean> libraries = new TreeMap<>();
    for (String name : entryNames) {
      Matcher parts = ENTRY.matcher(name);
      if (parts.matches()) {
        libraries.merge(
            name.substring(0, parts.start(1) - 1),
            isMine(parts.group(1), parts.group(2)),
            Boolean::logicalOr);
      }
    }
    require(libraries);
  }

  private void require(Map<String, Boolean> libraries) {
    libraries.values().removeIf(present -> present);
    if (!libraries.isEmpty()) {
      throw new IllegalArgumentException(
          "Cannot run on linux/"
              + architecture
              + " pods: the class path has the natives of "
              + libraries.keySet()
              + " for other platforms only. Add each with the classifier linux-"
              + (architecture.equals("amd64") ? "x86_64" : architecture)
              + ", or set the pods' architecture.");
    }
  }

  private boolean isMine(String system, String cpu) {
    String name =
        switch (cpu) {
          case "x86_64", "x64" -> "amd64";
          case "aarch64", "aarch_64" -> "arm64";
          default -> cpu;
        };
    return system.equals("linux") && name.equals(architecture);
  }
}
