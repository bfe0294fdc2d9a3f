package io.katib4j.tune.internal.porter;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.katib4j.internal.Threads;
import io.katib4j.internal.Trees;
import io.katib4j.tune.internal.Disk;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Spares trials the reading and verifying of their classes. One trial lists what it loads, a JVM in
 * the background makes a class-data archive of that, and the trials that start afterwards map it.
 *
 * <p>The archive is only a cache. No trial waits for it or writes it, and whatever goes wrong here
 * leaves trials to start without it.
 */
public final class SharedClasses implements AutoCloseable {
  /** With fewer trials to come, the archive would cost more than it saves. */
  static final int LEAST_TRIALS = 8;

  /** An archive takes tens of megabytes, which must not be the last that results could have. */
  public static final long LEAST_ROOM = 1L << 30;

  private static final long LIMIT_SECONDS = 120;

  /** The longest that making an archive takes. */
  static final long MOST_SECONDS = 2 * (LIMIT_SECONDS + 10);

  private static final List<String> OPTION_VARIABLES =
      List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS");

  /** Options that a second JVM can have too. Agents, logs and class paths are not among them. */
  private static final Pattern PLAIN =
      Pattern.compile(
          "(?s)|-D(?!java\\.system\\.class\\.loader|com\\.sun\\.management).*"
              + "|-X(mx|ms|mn|ss)\\w+|-[ed]s?a(:.*)?|-server"
              + "|(--(add-opens|add-exports|enable-native-access)(=.*)?|[\\w./]+=ALL-UNNAMED)"
              + "|--enable-preview|-XX:(ErrorFile|HeapDumpPath)=.*"
              + "|-XX:(?!.*(Share|CDS|AOT|Archive|Verif|Record|Print|Log))([+-]\\w+|\\w+=[\\d.]+\\w?)");

  private final Path launcher;
  private final Path scratch;
  private final long leastRoom;
  private @Nullable Recording recording;
  private @Nullable Thread maker;
  private @Nullable Process process;
  private @Nullable Made made;
  private boolean closed;

  /** Keeps its files in a new folder in {@code scratch}, which the caller removes after closing. */
  public SharedClasses(Path launcher, Path scratch, long leastRoom) {
    this.launcher = launcher.toAbsolutePath();
    this.scratch = scratch.toAbsolutePath();
    this.leastRoom = leastRoom;
  }

  /**
   * Adds options to a trial's {@code java ... -jar} command, if it is to list or to map classes.
   *
   * @param trialsToCome how many more trials may start after this one
   */
  public synchronized void addTo(ProcessBuilder command, int trial, long trialsToCome) {
    List<String> words = command.command();
    int jar = words.indexOf("-jar");
    try {
      // A JVM takes a hard link for the jar that was archived. With a copy it would share nothing,
      // not even the JDK's classes.
      if (closed
          || !isPlain(words.subList(1, jar), command.environment())
          || !Files.isSameFile(launcher, Path.of(words.get(jar + 1)))) {
        return;
      }
      if (made != null) {
        // A JVM checks an archive's header and jars, but crashes on one that has been cut short.
        if (Disk.stamp(made.file).equals(made.stamp)) {
          words.addAll(1, mapping(made.file));
        }
      } else if (recording == null && trialsToCome >= LEAST_TRIALS && isPossible()) {
        // A new name, since the JVM that a killed driver left may still be writing.
        Path list = Files.createTempDirectory(scratch, "classes-").resolve("list");
        recording =
            new Recording(
                trial, list, List.copyOf(words.subList(0, jar)), Map.copyOf(command.environment()));
        words.add(1, "-XX:DumpLoadedClassList=" + list);
      }
    } catch (IOException e) {
      // The trial starts as it is.
    }
  }

  /** Starts to make the archive if this trial listed its classes. Returns at once. */
  public synchronized void ended(int trial, boolean succeeded) {
    Recording listed = recording;
    if (closed || maker != null || listed == null || listed.trial != trial) {
      return;
    }
    if (succeeded) {
      maker = Threads.daemon("katib4j-shared-classes", () -> make(listed));
    } else {
      // It may have loaded little, so the next trial lists its own.
      recording = null;
      discard(listed);
    }
  }

  /** Ends the JVM that makes the archive, if one runs. */
  @Override
  public void close() {
    synchronized (this) {
      closed = true;
      if (process != null) {
        process.destroyForcibly();
      }
    }
    awaitMaker(10);
  }

  /** Waits until nothing is being made, for at most that long. */
  void awaitMaker(long seconds) {
    Thread thread;
    synchronized (this) {
      thread = maker;
    }
    try {
      if (thread != null) {
        thread.join(SECONDS.toMillis(seconds));
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void make(Recording listed) {
    Path file = listed.list.resolveSibling("classes.jsa");
    List<String> dump =
        List.of(
            "-Xshare:dump",
            "-XX:SharedClassListFile=" + listed.list,
            "-XX:SharedArchiveFile=" + file);
    List<String> check =
        List.of(
            "-Xshare:on", "-XX:+VerifySharedSpaces", "-XX:SharedArchiveFile=" + file, "-version");
    try {
      if (hasRoom() && succeeds(listed, dump) && succeeds(listed, check)) {
        Made whole = new Made(file, Disk.stamp(file));
        synchronized (this) {
          made = whole;
        }
        return;
      }
    } catch (IOException | InterruptedException e) {
      // Trials go on without an archive.
    }
    discard(listed);
  }

  /** Runs a JVM with the trial's options, since the heap's size and collector shape an archive. */
  private boolean succeeds(Recording listed, List<String> task)
      throws IOException, InterruptedException {
    List<String> command = new ArrayList<>(listed.java);
    command.removeIf(word -> word.startsWith("-Xms") || word.startsWith("-XX:ErrorFile="));
    command.addAll(List.of("-XX:-AlwaysPreTouch", "-cp", launcher.toString()));
    command.addAll(task);
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(listed.folder().toFile())
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.DISCARD);
    builder.environment().clear();
    builder.environment().putAll(listed.environment);
    Process started;
    synchronized (this) {
      if (closed) {
        return false;
      }
      started = builder.start();
      process = started;
    }
    try {
      return started.waitFor(LIMIT_SECONDS, SECONDS) && started.exitValue() == 0;
    } finally {
      started.destroyForcibly().waitFor(10, SECONDS);
    }
  }

  private boolean isPossible() throws IOException {
    // HotSpot expands % in the list's path, and splits the others at the separator.
    String paths = scratch + " " + launcher;
    return System.getProperty("java.vm.name", "").contains("Server VM")
        && !paths.contains("%")
        && !paths.contains(File.pathSeparator)
        && hasRoom();
  }

  private boolean hasRoom() throws IOException {
    return Trees.createFolder(scratch).toFile().getUsableSpace() >= leastRoom;
  }

  private static boolean isPlain(List<String> options, Map<String, String> environment) {
    Stream<String> inherited =
        OPTION_VARIABLES.stream()
            .flatMap(name -> Stream.of(environment.getOrDefault(name, "").split("\\s+")));
    return Stream.concat(options.stream(), inherited).allMatch(PLAIN.asMatchPredicate());
  }

  /** A JVM that turns an archive down goes on without it, and is to say nothing of that. */
  private static List<String> mapping(Path file) {
    // Java 25 tells of it under a tag that earlier ones refuse.
    String quiet = Runtime.version().feature() >= 25 ? "cds*=off,aot*=off" : "cds*=off";
    return List.of("-XX:SharedArchiveFile=" + file, "-Xshare:auto", "-Xlog:" + quiet);
  }

  private static void discard(Recording listed) {
    try {
      Trees.delete(listed.folder());
    } catch (IOException e) {
      // It goes with the other working files.
    }
  }

  /** The trial that lists its classes, and how its JVM was started. */
  private record Recording(
      int trial, Path list, List<String> java, Map<String, String> environment) {
    Path folder() {
      return requireNonNull(list.getParent());
    }
  }

  /** An archive that a JVM has accepted, and how it looked then. */
  private record Made(Path file, String stamp) {}
}
