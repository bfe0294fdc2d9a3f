package io.katib4j.internal.channel;

import java.io.IOException;

/**
 * What a trial says to the host of its experiment, directly or over a {@link Wire}. Any call may be
 * lost, come late or come twice, so none depends on another having arrived.
 */
public interface Host {
  /**
   * Starts an attempt that the host has not started itself, or joins it as another worker.
   *
   * @param id tells this attempt from the trial's others
   * @param failures how many of the trial's pods have failed, or {@link #UNKNOWN}
   */
  Welcome begin(String trial, String id, int failures) throws IOException;

  /** Takes a piece of a trial's point log, and answers the question that comes with it. */
  Receipt send(Parcel parcel) throws IOException;

  /**
   * Leaves a notice for a trial's other workers, unless it is empty, and returns the latest one.
   */
  String meet(String rendezvous, String notice) throws IOException;

  /** Stands for a count that cannot be had. */
  int UNKNOWN = -1;

  /** How an attempt is to start. */
  final class Welcome {
    public final int attempt;

    /** Whether the host is sure that no attempt came before. */
    public final boolean first;

    /** The code to exit with at once, or 0 to train. */
    public final int exit;

    public final String reason;

    public Welcome(int attempt, boolean first, int exit, String reason) {
      this.attempt = attempt;
      this.first = first;
      this.exit = exit;
      this.reason = reason;
    }
  }

  /** Bytes of one edition of an attempt's log. */
  final class Parcel {
    public final String trial;
    public final String id;
    public final int edition;
    public final long offset;
    public final byte[] bytes;

    /** The step up to which the trial has been let go on. */
    public final long judged;

    /** The step at which it asks whether it goes on. It asks nothing unless that is a later one. */
    public final long reached;

    public Parcel(
        String trial,
        String id,
        int edition,
        long offset,
        byte[] bytes,
        long judged,
        long reached) {
      this.trial = trial;
      this.id = id;
      this.edition = edition;
      this.offset = offset;
      this.bytes = bytes;
      this.judged = judged;
      this.reached = reached;
    }
  }

  /** The answer to a parcel. */
  final class Receipt {
    /** How much of the parcel's edition the host has stored. */
    public final long held;

    public final Word word;

    public Receipt(long held, Word word) {
      this.held = held;
      this.word = word;
    }
  }

  /** What a receipt says beside its length. */
  enum Word {
    /** There was no question, or the points that it needs are missing. */
    NONE,
    GO_ON,
    STOP,
    /** The attempt must {@link #begin} first. */
    STRANGER,
    /** The attempt is over for the host, which takes nothing more from it. */
    SUPERSEDED
  }
}
