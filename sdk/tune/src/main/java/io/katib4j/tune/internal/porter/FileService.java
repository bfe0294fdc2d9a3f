package io.katib4j.tune.internal.porter;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The host's side of the calls that move a pod's files. Each may come twice, or break off. */
public interface FileService {
  /** The most files and folders that a pod's output may have. */
  int MOST_FILES = 30_000;

  /** The most that their listing may take. */
  int LISTING_BYTES = 8 << 20;

  /** The most of one pod's log that is kept. */
  int LOG_BYTES = 33 << 20;

  /** Returns a file to send, or null if there is none. */
  @Nullable Path find(Pass pass, Shelf shelf, String digest) throws IOException;

  /**
   * Makes a listing the trial's state if all its files have arrived, and otherwise returns the
   * digests of some that have not.
   *
   * @param last whether the pod will offer no other
   */
  List<String> offer(Pass pass, boolean last, InputStream listing, long size) throws IOException;

  /** Takes a file of an offer. */
  void put(Pass pass, String digest, InputStream bytes, long size) throws IOException;

  /**
   * Gives a worker of a pool its task, and the same again until that has ended. It waits 2 s at
   * most.
   */
  Turn next(String worker) throws IOException;

  /** Takes a piece of a pod's log, and with the last one its ending. */
  Heard tell(Pass pass, long offset, byte[] bytes, @Nullable Ending ending) throws IOException;

  /**
   * What a worker is to do.
   *
   * @param task null if there is none for now
   * @param over whether there never will be one
   */
  record Turn(@Nullable Task task, boolean over) {}

  /**
   * One worker's part in one attempt. Its arguments are the trial's values, in their coded form.
   *
   * @param toCome how many more trials the budget has for each worker
   */
  record Task(
      String trial, int rank, int attempt, int repeat, int toCome, List<String> arguments) {}

  /**
   * The answer to a piece of a log.
   *
   * @param held how much of the log the host has
   * @param stop why the trial is to be ended now, or null
   * @param settled whether an ending that came with it need not be sent again
   */
  record Heard(long held, @Nullable String stop, boolean settled) {}

  /** What there is to fetch. */
  enum Shelf {
    /** The bundle's listing, or with a digest one of its files. */
    BUNDLE,
    /** The listing of what the attempt goes on from, or with a digest one of its files. */
    STATE,
    /** The point log so far. */
    POINTS
  }

  /**
   * Who calls.
   *
   * @param pod tells this pod from the trial's others
   * @param attempt the attempt's id, which only its workers know; nothing until it has begun
   */
  record Pass(String trial, int rank, String pod, String attempt) {}

  /**
   * How a pod ended.
   *
   * @param reason why it failed, or nothing
   */
  record Ending(int exit, String reason) {}
}
