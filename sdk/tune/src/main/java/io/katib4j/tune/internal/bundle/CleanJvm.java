package io.katib4j.tune.internal.bundle;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.katib4j.internal.trial.ShippedObjective;
import io.katib4j.internal.trial.ShippedStatics;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.jar.JarFile;
import java.util.stream.Stream;

/**
 * Loads an objective as a trial does, and says what its static fields then hold. That JVM has this
 * one's properties and environment, so what a field takes from them is equal, and stays behind.
 */
final class CleanJvm {
  private static final Duration LIMIT = Duration.ofMinutes(30);

  private final Path staging;
  private final List<Path> classPath;

  CleanJvm(Path staging, List<Path> classPath) {
    this.staging = staging;
    this.classPath = classPath;
  }

  /**
   * What to look at.
   *
   * @param paths of fields; one that ends in a slash asks only for the class of its value
   * @param users the names of the user's classes
   */
  record Question(List<String> paths, Set<String> users) implements Serializable {}

  /** Returns the digest at each path, given the objective and the classes that come first. */
  List<String> ask(Question question, byte[] objective, Map<String, Jars.Content> classes)
      throws IOException {
    Path folder = Files.createTempDirectory(staging, "clean-");
    Path launcher =
        Jars.write(
            folder.resolve("launcher.jar"),
            Map.of(
                JarFile.MANIFEST_NAME,
                Jars.manifest(
                    Map.of(
                        "Class-Path",
                        Stream.concat(
                                Stream.of(Jars.write(folder.resolve("first.jar"), classes)),
                                classPath.stream())
                            .map(entry -> entry.toUri().toASCIIString())
                            .collect(joining(" "))))));
    Path answer = folder.resolve("answer");
    Path log = folder.resolve("log");
    List<String> command = new ArrayList<>(List.of(TrialJvm.localJava()));
    command.addAll(TrialJvm.inheritedOptions());
    command.add("-Xmx" + Runtime.getRuntime().maxMemory());
    command.addAll(
        List.of("-cp", launcher.toString(), CleanJvm.class.getName(), answer.toString()));
    ProcessBuilder builder =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile());
    // These may start a debugger, whose port this JVM holds.
    builder.environment().keySet().removeAll(JvmSettings.OPTION_VARIABLES);
    builder.environment().put("KATIB4J_MODE", "off");
    Map<String, String> properties = new HashMap<>();
    System.getProperties()
        .stringPropertyNames()
        .forEach(name -> properties.put(name, System.getProperty(name, "")));
    Process process = builder.start();
    // By a pipe, since the properties may hold secrets.
    try (ObjectOutputStream out = new ObjectOutputStream(process.getOutputStream())) {
      out.writeObject(new Object[] {properties, question, objective});
    } catch (IOException e) {
      // It has ended, and its log says why.
    }
    boolean ended = BundleCheck.await(process, LIMIT);
    if (!ended || !Files.exists(answer)) {
      String said = new String(Files.readAllBytes(log), UTF_8);
      throw new IllegalArgumentException(
          "Cannot ship the objective: it does not load in a clean JVM. The static initializers of"
              + " its classes run again there; move it to a class of its own if they need this"
              + " program's state. "
              + (ended ? "" : "It had not loaded after " + LIMIT.toMinutes() + " minutes. ")
              + said.substring(Math.max(0, said.length() - 4_000)));
    }
    return Files.readAllLines(answer);
  }

  // The parent reads what is printed, and halting cannot fail.
  @SuppressWarnings({"CatchAndPrintStackTrace", "FutureReturnValueIgnored"})
  public static void main(String[] args) {
    ProcessHandle.current()
        .parent()
        .ifPresent(parent -> parent.onExit().thenRun(() -> Runtime.getRuntime().halt(1)));
    try {
      Object[] given = (Object[]) new ObjectInputStream(System.in).readObject();
      System.getProperties().putAll((Map<?, ?>) given[0]);
      Question question = (Question) given[1];
      ((ShippedObjective)
              new ObjectInputStream(new ByteArrayInputStream((byte[]) given[2])).readObject())
          .install();
      List<String> digests = new ArrayList<>();
      for (String path : question.paths()) {
        digests.add(digest(path, question.users()));
      }
      Files.write(Path.of(args[0]), digests);
    } catch (Throwable e) {
      e.printStackTrace();
    }
    // The user's shutdown hooks may delete what the program still needs.
    Runtime.getRuntime().halt(0);
  }

  private static String digest(String path, Set<String> users) {
    try {
      return path.endsWith("/")
          ? Fingerprint.kind(ShippedStatics.get(path.substring(0, path.length() - 1)))
          : new Fingerprint(ShippedStatics.get(path), type -> users.contains(type.getName()))
              .digest;
    } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
      // The object around the field is missing here, or of another class.
      return "unreadable";
    }
  }
}
