package io.katib4j.tune.internal.imports;

import io.katib4j.KatibException;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Artifacts;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * An experiment that was read from a file.
 *
 * @param values all metrics, by trial number
 * @param isDirected whether it is known which way the objective is better
 * @param front the Pareto front of a file that has that, but not its further objectives
 */
public record Imported(
    Path file,
    Snapshot snapshot,
    Map<Integer, Map<String, Double>> values,
    boolean isDirected,
    List<TrialRecord> front)
    implements Artifacts {
  private static final long MAX_BYTES = 128L << 20;

  /**
   * Reads a JSON or CSV export, or Optuna's table of trials.
   *
   * @param hint says what a file without a spec leaves open
   */
  public static Imported read(Path file, @Nullable Study hint) {
    try {
      if (Files.size(file) > MAX_BYTES) {
        throw new Unreadable(
            "it is larger than " + (MAX_BYTES >> 20) + " MiB. Keep only the best trials in it");
      }
      String text = Files.readString(file).replaceFirst("^\uFEFF", "");
      return new Rebuild(file, parse(text, hint), hint).result();
    } catch (Unreadable e) {
      throw failure(file, e.getMessage(), e);
    } catch (CharacterCodingException e) {
      throw failure(file, "it is not UTF-8 text. In a spreadsheet, save it as \"CSV UTF-8\"", e);
    } catch (IOException e) {
      throw failure(file, e + ". Check its path and permissions", e);
    }
  }

  private static Export parse(String text, @Nullable Study hint) throws Unreadable {
    if (text.stripLeading().startsWith("{")) {
      return JsonExport.read(text);
    }
    Sheet sheet = Sheet.of(text);
    return OptunaTable.isOne(sheet) ? OptunaTable.read(sheet, hint) : CsvExport.read(sheet, hint);
  }

  private static KatibException failure(Path file, @Nullable String cause, IOException e) {
    return new KatibException("Cannot load " + file + ": " + cause + ".", e);
  }

  @Override
  public Map<String, Double> lastValues(TrialRecord trial) {
    return values.getOrDefault(trial.number(), Map.of());
  }

  @Override
  public Map<String, List<MetricPoint>> points(TrialRecord trial, String metric) {
    throw absent("curves");
  }

  @Override
  public String log(TrialRecord trial, int rank) {
    throw absent("logs");
  }

  @Override
  public void followLog(TrialRecord trial, Consumer<String> lines) {
    throw absent("logs");
  }

  @Override
  public Path output(TrialRecord trial) {
    throw absent("outputs");
  }

  private KatibException absent(String what) {
    return new KatibException(
        "The file "
            + file.getFileName()
            + " holds no "
            + what
            + ". Get the experiment from its client.");
  }
}
