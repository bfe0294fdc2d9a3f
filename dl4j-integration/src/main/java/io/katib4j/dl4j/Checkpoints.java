package io.katib4j.dl4j;

import io.katib4j.KatibException;
import io.katib4j.Trial;
import io.katib4j.internal.Names;
import io.katib4j.internal.Rank;
import io.katib4j.internal.Settings;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** Keeps a model and its listener's state after each epoch, for a later attempt to go on from. */
final class Checkpoints {
  /** A trial has one history, which can go on from one checkpoint only. */
  private static final Set<Trial> TAKEN =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

  private final ModelState model;
  private final CheckpointFile file;
  private final @Nullable Trial trial;
  private final @Nullable BestModel best;
  private final Mean recentLoss;
  private final String owner;
  private final boolean writes;
  private int epochs;
  private long iterations;
  private boolean stopped;

  Checkpoints(
      ModelState model,
      Options options,
      @Nullable Trial trial,
      @Nullable BestModel best,
      Mean recentLoss) {
    Path directory = trial != null ? trial.outputDirectory() : options.checkpointTo;
    if (directory == null) {
      throw new IllegalArgumentException(
          "Outside tune() there is no output folder for checkpoints. Name one with"
              + " checkpointTo(...).");
    }
    if (trial != null && !TAKEN.add(trial)) {
      throw new IllegalStateException(
          "Cannot keep checkpoints of a second model in one trial, whose history goes on from one."
              + " Call resume once in a trial.");
    }
    this.model = model;
    this.file = new CheckpointFile(directory);
    this.trial = trial;
    this.best = best;
    this.recentLoss = recentLoss;
    this.owner =
        trial != null ? "" : Objects.requireNonNullElse(Settings.get(Settings.TRIAL_NAME), "");
    this.writes = isFirstRank(trial);
  }

  /** Returns whether this is the process that writes what a trial's workers share. */
  static boolean isFirstRank(@Nullable Trial trial) {
    return trial != null ? trial.rank() == 0 : Rank.isFirst();
  }

  int epochs() {
    return epochs;
  }

  long iterations() {
    return iterations;
  }

  boolean stopped() {
    return stopped;
  }

  /** Puts the model and the listener back to the checkpoint, if there is one. */
  void load() {
    file.read(this::read);
    if (trial != null) {
      // So that an attempt which dies in its first epoch leaves no file without its points.
      trial.checkpoint();
    }
  }

  /**
   * Keeps an epoch that has just been reported.
   *
   * @param inFit whether fit has yet to count this epoch in the model
   */
  @SuppressWarnings("ReferenceEquality")
  void save(@Nullable Network trained, long iterations, boolean inFit, boolean stopped) {
    if (trained != null && trained.model() != model.model()) {
      throw new KatibException(
          "Cannot write a checkpoint: the model that trained is not the one that resume was given."
              + " Pass resume the model that has the listener.");
    }
    this.epochs++;
    this.iterations = iterations;
    this.stopped = stopped;
    if (writes) {
      file.write(out -> write(out, inFit));
      if (best != null) {
        best.checkpointed(epochs);
      }
      if (trial != null) {
        trial.checkpoint();
      }
    }
  }

  private void write(DataOutputStream out, boolean inFit) throws IOException {
    out.writeUTF(owner);
    Map<String, INDArray> arrays = arrays();
    out.writeInt(arrays.size());
    for (Map.Entry<String, INDArray> array : arrays.entrySet()) {
      out.writeUTF(describe(array));
    }
    for (INDArray array : arrays.values()) {
      Nd4j.write(array, out);
    }
    out.writeInt(model.iterations());
    out.writeInt(model.epochs() + (inFit ? 1 : 0));
    out.writeLong(Nd4j.getRandom().rootState());
    out.writeLong(Nd4j.getRandom().nodeState());
    out.writeInt(epochs);
    out.writeLong(iterations);
    out.writeBoolean(stopped);
    // The format has room for a number here, which is not used.
    out.writeLong(0);
    recentLoss.write(out);
    out.writeBoolean(best != null);
    if (best != null) {
      best.write(out);
    }
  }

  private void read(DataInputStream in) throws IOException {
    String writer = in.readUTF();
    if (!writer.equals(owner)) {
      throw file.refuse(
          "it belongs to "
              + (writer.isEmpty() ? "a run outside this trial" : "the trial " + Names.quote(writer))
              + ", and each trial needs a folder of its own");
    }
    Map<String, INDArray> arrays = arrays();
    Iterator<Map.Entry<String, INDArray>> own = arrays.entrySet().iterator();
    for (int left = in.readInt(); left > 0 || own.hasNext(); left--) {
      String stored = left > 0 ? in.readUTF() : "nothing more";
      String wanted = own.hasNext() ? describe(own.next()) : "nothing more";
      if (!stored.equals(wanted)) {
        throw file.refuse(
            "it is of another model, with " + stored + " where this one has " + wanted);
      }
    }
    for (INDArray array : arrays.values()) {
      try (INDArray stored = Nd4j.read(in)) {
        array.assign(stored);
      }
    }
    model.setCounts(in.readInt(), in.readInt());
    long root = in.readLong();
    long node = in.readLong();
    // The other ranks keep their own draws, such as dropout's.
    if (writes) {
      Nd4j.getRandom().setStates(root, node);
    }
    epochs = in.readInt();
    iterations = in.readLong();
    stopped = in.readBoolean();
    in.readLong();
    recentLoss.read(in);
    if (in.readBoolean() && best != null && writes) {
      best.read(in, epochs);
    }
  }

  private Map<String, INDArray> arrays() {
    Map<String, INDArray> arrays = model.arrays();
    arrays.values().removeIf(array -> array == null || array.isEmpty());
    return arrays;
  }

  private static String describe(Map.Entry<String, INDArray> array) {
    return array.getKey()
        + " "
        + array.getValue().dataType()
        + Arrays.toString(array.getValue().shape());
  }
}
