package io.katib4j.dl4j;

import io.katib4j.KatibException;
import io.katib4j.Trial;
import io.katib4j.internal.Names;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Map;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.util.ModelSerializer;
import org.jspecify.annotations.Nullable;
import org.nd4j.autodiff.samediff.SameDiff;

/**
 * The model that a {@link KatibListener} saved at its best epoch, with its updater.
 *
 * <pre>{@code
 * MultiLayerNetwork winner = BestModel.multiLayerNetwork(result.best().outputDirectory());
 * }</pre>
 */
public final class BestModel {
  private static final String LAYERED = "best-model.zip";
  private static final String SAME_DIFF = "best-model.fb";

  private final Path directory;
  private final String metric;
  private final double sign;
  private double lowest = Double.POSITIVE_INFINITY;

  private BestModel(Path directory, String metric, boolean highest) {
    this.directory = directory;
    this.metric = metric;
    this.sign = highest ? -1 : 1;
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
      return new BestModel(options.saveTo, options.saveBy, options.saveHighest);
    }
    if (trial == null) {
      throw new IllegalArgumentException(
          "Outside tune() there is no output folder for the best model. Name one with"
              + " saveTo(...).");
    }
    return new BestModel(trial.outputDirectory(), options.saveBy, options.saveHighest);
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
    if (Double.isFinite(value) && sign * value < lowest) {
      lowest = sign * value;
      Path file = directory.resolve(network.model() instanceof SameDiff ? SAME_DIFF : LAYERED);
      try {
        // A trial that is killed while it saves keeps the model before.
        Path partial = Files.createDirectories(directory).resolve("best-model.tmp");
        network.save(partial.toFile());
        Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
      } catch (IOException e) {
        throw new KatibException(
            "Cannot save the model to " + file + ": " + e + ". Check the disk's free space.", e);
      }
    }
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

  private interface Loader<T> {
    T load(File file) throws IOException;
  }
}
