package io.katib4j.internal.trial;

import static java.util.Objects.requireNonNull;

import io.katib4j.KatibException;
import io.katib4j.internal.Trees;
import io.katib4j.internal.log.Bytes;
import io.katib4j.internal.log.Journal;
import io.katib4j.internal.log.Point;
import io.katib4j.internal.log.PointLog;
import io.katib4j.internal.report.TrialReporter;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Arrays;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A trial's output folder, and what lies beside it for the next attempt: the spool of its points,
 * and its checkpoint. A checkpoint is made under a name of its own, and counts from its rename on.
 */
public final class Output {

  private final Supplier<Path> place;
  private volatile @Nullable Path opened;

  /** With a {@code place} that is asked only once the trial needs a file. */
  public Output(Supplier<Path> place) {
    this.place = place;
  }

  /** Removes all that only another attempt would need. */
  public static void discardProgress(Path output) throws IOException {
    remove(CheckpointPaths.checkpoints(output), output);
    Files.deleteIfExists(CheckpointPaths.spool(output));
    Files.deleteIfExists(FormatTwoPoints.beside(output));
  }

  /** Removes all that attempts have left, as after a failure. */
  public static void discard(Path output) throws IOException {
    remove(output, output);
    discardProgress(output);
  }

  private static void remove(Path tree, Path output) throws IOException {
    Path doomed = output.resolveSibling(output.getFileName() + ".old");
    Trees.delete(doomed);
    if (Files.exists(tree)) {
      Trees.delete(Files.move(tree, doomed, StandardCopyOption.ATOMIC_MOVE));
    }
  }

  public Path spool() {
    return CheckpointPaths.spool(path());
  }

  /** Returns the folder, which this call makes if need be. */
  Path folder() {
    Path folder = opened;
    if (folder == null) {
      try {
        folder = Files.createDirectories(path());
      } catch (IOException e) {
        throw new KatibException(
            "Cannot create the trial's output folder "
                + path()
                + ": "
                + e
                + ". Check its disk and permissions.",
            e);
      }
      opened = folder;
    }
    return folder;
  }

  /**
   * Puts the folder and the journal back to the checkpoint. If none was ever asked for, they are as
   * they were left.
   */
  public void restore(Journal journal) {
    Path output = path();
    Predicate<Point> users = point -> !TrialMarks.isMark(point.name);
    try {
      Path state = CheckpointPaths.latest(output);
      if (state == null && Files.exists(FormatTwoPoints.beside(output))) {
        journal.inherit(FormatTwoPoints.read(output, journal.objective), Long.MAX_VALUE, users);
        journal.goOn();
        Files.delete(FormatTwoPoints.beside(output));
      } else if (state != null) {
        Trees.delete(output);
        copy(state.resolve(CheckpointPaths.FILES), output, null);
        journal.inherit(
            Bytes.open(state.resolve(CheckpointPaths.POINTS)),
            Long.parseLong(Files.readString(state.resolve(CheckpointPaths.LENGTH))),
            users);
        journal.goOn();
        System.err.println(
            "[katib4j] This attempt goes on from its checkpoint"
                + (journal.step() < 0 ? "." : ", after step " + journal.step() + "."));
      } else if (Files.exists(CheckpointPaths.checkpoints(output))) {
        // The first checkpoint broke off, so the state to go on from is that of the start.
        Trees.delete(output);
        Files.deleteIfExists(CheckpointPaths.spool(output));
      } else if (Files.exists(CheckpointPaths.spool(output))) {
        journal.inherit(Bytes.open(CheckpointPaths.spool(output)), Long.MAX_VALUE, users);
      }
    } catch (IOException | NumberFormatException e) {
      throw new KatibException(
          "Cannot go on from the earlier attempt: "
              + e
              + ". Check the disk's free space, or remove "
              + CheckpointPaths.checkpoints(output)
              + " and "
              + CheckpointPaths.spool(output)
              + " to go on without them.",
          e);
    }
  }

  /** Keeps the folder and the reporter's points as the state to go on from. */
  synchronized void checkpoint(TrialReporter reporter) {
    reporter.requireOpen();
    Path output = folder();
    Path fresh =
        CheckpointPaths.checkpoints(output)
            .resolve("new-" + Long.toHexString(ThreadLocalRandom.current().nextLong()));
    try {
      try {
        Path last = CheckpointPaths.latest(output);
        Journal journal = reporter.journal();
        Trees.createFolder(CheckpointPaths.checkpoints(output));
        long length = journal.saveAs(Files.createDirectory(fresh).resolve(CheckpointPaths.POINTS));
        Trees.sync(Files.writeString(fresh.resolve(CheckpointPaths.LENGTH), Long.toString(length)));
        copy(
            output,
            fresh.resolve(CheckpointPaths.FILES),
            last == null ? null : last.resolve(CheckpointPaths.FILES));
        // An attempt that was given up on its thread must not undo the next one's work.
        synchronized (journal) {
          reporter.requireOpen();
          Path state =
              fresh.resolveSibling(
                  Long.toString(last == null ? 1 : CheckpointPaths.number(last) + 1));
          Files.move(fresh, state, StandardCopyOption.ATOMIC_MOVE);
          for (Path each : Trees.list(CheckpointPaths.checkpoints(output))) {
            if (!each.equals(state)) {
              Trees.delete(each);
            }
          }
        }
      } finally {
        Trees.delete(fresh);
      }
    } catch (IOException e) {
      throw new KatibException(
          "Cannot keep a checkpoint of "
              + output
              + ": "
              + e
              + ". Check that the disk has room for two more copies of it, and that nothing writes"
              + " there meanwhile.",
          e);
    }
  }

  private Path path() {
    Path folder = opened;
    return folder != null ? folder : place.get();
  }

  /** Copies a tree. A file that {@code last} has just the same is linked to that. */
  private static void copy(Path from, Path to, @Nullable Path last) throws IOException {
    BasicFileAttributes now =
        Files.readAttributes(from, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
    if (now.isDirectory()) {
      Files.createDirectory(to);
      for (Path child : Trees.list(from)) {
        Path name = requireNonNull(child.getFileName());
        copy(child, to.resolve(name), last == null ? null : last.resolve(name));
      }
    } else if (now.isSymbolicLink()) {
      Files.copy(from, to, LinkOption.NOFOLLOW_LINKS);
    } else if (now.isRegularFile()
        && !(last != null && isUnchanged(from, now, last) && Trees.link(to, last))) {
      Trees.sync(Files.copy(from, to, StandardCopyOption.COPY_ATTRIBUTES));
    }
  }

  /** A file's time is no proof: it is coarse, and writing through a memory map may leave it. */
  private static boolean isUnchanged(Path file, BasicFileAttributes now, Path copy)
      throws IOException {
    if (!Files.isRegularFile(copy, LinkOption.NOFOLLOW_LINKS)
        || Files.size(copy) != now.size()
        || Files.getLastModifiedTime(copy).toMillis() != now.lastModifiedTime().toMillis()) {
      return false;
    }
    try (InputStream one = Files.newInputStream(file);
        InputStream other = Files.newInputStream(copy)) {
      for (long at = 0; at < now.size(); at += PointLog.BLOCK) {
        if (!Arrays.equals(one.readNBytes(PointLog.BLOCK), other.readNBytes(PointLog.BLOCK))) {
          return false;
        }
      }
    }
    return true;
  }
}
