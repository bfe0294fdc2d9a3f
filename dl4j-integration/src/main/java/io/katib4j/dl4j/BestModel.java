package io.katib4j.dl4j;

import io.katib4j.KatibException;
import io.katib4j.Trial;
import io.katib4j.internal.Log;
import io.katib4j.internal.Names;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.WeakHashMap;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.util.ModelSerializer;
import org.jspecify.annotations.Nullable;
import org.nd4j.autodiff.samediff.SameDiff;

/**
 * The model that a {@link KatibListener} saved at its best epoch, with its updater. Listeners that
 * share a trial and a folder keep the best model of them all.
 *
 * <pre>{@code
 * MultiLayerNetwork winner = BestModel.multiLayerNetwork(result.best().outputDirectory());
 * }</pre>
 */
public final class BestModel {
  private static final String LAYERED = "best-model.zip";
  private static final String SAME_DIFF = "best-model.fb";

  /** What each trial's listeners have saved. Outside tune(), the process is the trial. */
  private static final Map<Object, Map<Path, Saved>> SAVED =
      Collections.synchronizedMap(new WeakHashMap<>());

  private final Map<Path, Saved> saved;
  private final String metric;
  private final String criterion;
  private final double sign;
  private final boolean writes;
  private final Path root;
  private Path directory;

  /** The file that this listener's best is in, once it has offered a model. */
  private @Nullable Path kept;

  /** Where the last checkpoint's best goes when a better one comes. */
  private @Nullable Path spare;

  private BestModel(Path directory, String metric, Options options, @Nullable Trial trial) {
    this.saved =
        SAVED.computeIfAbsent(trial == null ? BestModel.class : trial, key -> new HashMap<>());
    this.directory = directory.toAbsolutePath().normalize();
    this.root = this.directory;
    this.writes = Checkpoints.isFirstRank(trial);
    this.metric = metric;
    this.criterion = (options.saveHighest ? "highest-" : "lowest-") + options.original(metric);
    this.sign = options.saveHighest ? -1 : 1;
  }

  /** Loads {@code best-model.zip} from a trial's output folder. */
  public static MultiLayerNetwork multiLayerNetwork(Path directory) {
    return load(directory.resolve(LAYERED), ModelSerializer::restoreMultiLayerNetwork);
  }

  /** Loads {@code best-model.zip} from a trial's output folder. */
  public static ComputationGraph computationGraph(Path directory) {
    return load(directory.resolve(LAYERED), ModelSerializer::restoreComputationGraph);
  }

  /** Loads {@code best-model.fb} from a trial's output folder. */
  public static SameDiff sameDiff(Path directory) {
    return load(directory.resolve(SAME_DIFF), SameDiff::fromFlatFile);
  }

  static @Nullable BestModel keeper(Options options, @Nullable Trial trial) {
    if (options.saveBy == null) {
      if (options.saveTo != null) {
        throw new IllegalArgumentException(
            "saveTo needs a metric to choose the best epoch by. Call saveHighest or saveLowest.");
      }
      return null;
    }
    if (options.saveTo != null) {
      return new BestModel(options.saveTo, options.saveBy, options, trial);
    }
    if (trial == null) {
      throw new IllegalArgumentException(
          "Outside tune() there is no output folder for the best model. Name one with"
              + " saveTo(...).");
    }
    return new BestModel(trial.outputDirectory(), options.saveBy, options, trial);
  }

  void offer(Network network, Map<String, Double> values) {
    Double value = values.get(metric);
    if (value == null) {
      throw new KatibException(
          "Cannot choose the best model by "
              + Names.quote(metric)
              + ": the listener reports "
              + values.keySet()
              + "."
              + Names.suggestion(metric, values.keySet()));
    }

    if (writes && Double.isFinite(value)) {
      synchronized (saved) {
        keepIfBest(network, sign * value);
      }
    }
  }

  private void keepIfBest(Network network, double cost) {
    Path file = directory.resolve(network.model() instanceof SameDiff ? SAME_DIFF : LAYERED);
    Saved before = Files.exists(file) ? saved.get(file) : null;
    if (before != null && !before.criterion.equals(criterion)) {
      directory = directory.resolve(criterion.replaceAll("[^\\w-]", "_"));
      Log.warn(
          "Another listener keeps "
              + file
              + " by "
              + before.criterion
              + ", so the best model by "
              + Names.quote(metric)
              + " goes to "
              + directory
              + ". Give each listener a folder with saveTo(...).");
      keepIfBest(network, cost);
      return;
    }
    kept = file;
    if (before == null || cost < before.cost) {
      try {
        // A trial that is killed while it saves keeps the model before.
        Path partial = Files.createDirectories(directory).resolve("best-model.tmp");
        network.save(partial.toFile());
        if (before != null && before.spare != null) {
          Files.move(file, before.spare, StandardCopyOption.ATOMIC_MOVE);
        }
        Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
      } catch (IOException e) {
        throw new KatibException(
            "Cannot save the model to " + file + ": " + e + ". Check the disk's free space.", e);
      }
      saved.put(file, new Saved(criterion, cost));
    }
  }

  /** Writes which model is the best into a checkpoint. */
  void write(DataOutput out) throws IOException {
    synchronized (saved) {
      Path file = kept;
      Saved now = file == null || !Files.exists(file) ? null : saved.get(file);
      out.writeUTF(now == null ? "" : criterion);
      if (file != null && now != null) {
        out.writeUTF(root.relativize(file).toString());
        out.writeDouble(now.cost);
        try (FileOutputStream model = new FileOutputStream(file.toFile(), true)) {
          model.getFD().sync();
        }
      }
    }
  }

  /**
   * Holds on to the best model until the next checkpoint: a better epoch in between may be lost,
   * and then its model must not stay.
   */
  void checkpointed(int epochs) {
    synchronized (saved) {
      try {
        if (spare != null) {
          Files.deleteIfExists(spare);
        }
      } catch (IOException e) {
        Log.warn("Cannot delete " + spare + ", which is no longer needed: " + e);
      }
      Saved now = kept == null ? null : saved.get(kept);
      if (kept != null && now != null) {
        spare = spare(kept, epochs);
        now.spare = spare;
      }
    }
  }

  /** Makes a checkpoint's best model the best again. */
  void read(DataInput in, int epochs) throws IOException {
    if (!in.readUTF().equals(criterion)) {
      return;
    }
    Path file = root.resolve(in.readUTF());
    synchronized (saved) {
      if (Files.exists(spare(file, epochs))) {
        Files.move(spare(file, epochs), file, StandardCopyOption.ATOMIC_MOVE);
      } else if (!Files.exists(file)) {
        Log.warn(
            "The best model of the first "
                + epochs
                + " epochs, "
                + file
                + ", is gone, so the best of the others takes its place. Keep it on a disk that"
                + " lasts.");
      }
      saved.put(file, new Saved(criterion, in.readDouble()));
      kept = file;
      directory = Objects.requireNonNull(file.getParent());
      spare = spare(file, epochs - 1);
      checkpointed(epochs);
    }
  }

  private static Path spare(Path file, int epochs) {
    return file.resolveSibling(file.getFileName() + ".at-" + epochs);
  }

  private static <T> T load(Path file, Loader<T> loader) {
    try {
      return loader.load(file.toFile());
    } catch (IOException | IllegalStateException e) {
      throw new KatibException(
          "Cannot load the model "
              + file
              + ": "
              + e
              + ". A listener writes it if it is built with saveHighest or saveLowest.",
          e);
    }
  }

  private static final class Saved {
    final String criterion;
    final double cost;

    /** Where to put the file before it is replaced, if a checkpoint needs it. */
    @Nullable Path spare;

    Saved(String criterion, double cost) {
      this.criterion = criterion;
      this.cost = cost;
    }
  }

  private interface Loader<T> {
    T load(File file) throws IOException;
  }
}
