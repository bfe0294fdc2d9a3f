package io.katib4j.tune.internal.cluster.katib;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.internal.trial.ParameterCodec;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.search.Algorithms;
import io.katib4j.tune.internal.search.StockService;
import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Dimension;
import java.math.BigDecimal;
import java.util.Locale;
import java.util.stream.LongStream;

/**
 * How a parameter is put to a suggestion service, so that what comes back is in range, on step and
 * rightly distributed. Experiments record these names, in lower case.
 */
enum Encoding {
  /** The value, declared with its true range and scale. A choice is escaped where it must be. */
  REAL,
  /** The value itself. */
  VALUE,
  /** Any number from half a step below a stepped range to half a step above, to be rounded. */
  ROUNDED,
  /** The value, with {@code distribution: logUniform}. */
  LOG_VALUE,
  /** A stepped range as the list of its values. */
  LIST,
  /** The number of steps from the minimum; in format 1, also the position in a list. */
  INDEX,
  /** One of a million even steps across a range. */
  FINE_INDEX,
  /** The logarithm to base 10. */
  EXPONENT;

  private static final int FINE_STEPS = 1_000_000;
  private static final int MAX_LIST = 10_000;

  /** Optuna raises the low end of a log range to this. */
  private static final double OPTUNA_FLOOR = 1e-10;

  /**
   * Chooses for one parameter and one of Katib's services.
   *
   * @param modern whether Katib is 0.18 or later, and so knows {@code distribution}
   */
  static Encoding forStock(Dimension dimension, AlgorithmSpec spec, boolean modern) {
    String algorithm = spec.name();
    StockService service = Algorithms.stockService(algorithm);
    if (dimension.isChoice()) {
      return REAL;
    }
    // These two compute with the values: one sets its resource, and the other scales them.
    if (service == StockService.PBT
        || dimension.name().equals(spec.settings().get("resource_name"))) {
      return VALUE;
    }
    boolean isDouble = dimension.kind() == Dimension.Kind.DOUBLE;
    if (dimension.size() == 1
        || (algorithm.equals("grid") && isDouble && dimension.size() <= MAX_LIST)) {
      return LIST;
    }
    if (algorithm.equals("grid")) {
      return isDouble ? INDEX : VALUE;
    }
    // scikit-optimize draws every double on a log scale, whatever it is asked.
    boolean alwaysLog = service == StockService.SKOPT;
    if (dimension.log()) {
      // hyperopt honours distribution and goptuna does not, and either may serve random and tpe.
      return alwaysLog
              || (modern && service == StockService.OPTUNA && dimension.min() / 2 >= OPTUNA_FLOOR)
          ? LOG_VALUE
          : EXPONENT;
    }
    if (dimension.step() == null) {
      return alwaysLog ? FINE_INDEX : VALUE;
    }
    // hyperopt counts steps from zero, and gives the ends of an integer range half the weight.
    if (service == StockService.HYPEROPT) {
      return ROUNDED;
    }
    return !isDouble && dimension.step() == 1 ? VALUE : INDEX;
  }

  /** Returns the parameter as an Experiment declares it. */
  ObjectNode parameter(Dimension dimension, boolean modern) {
    ObjectNode parameter = Json.object().put("name", dimension.name());
    String type = dimension.kind().name().toLowerCase(Locale.ROOT);
    double step = requireNonNullElse(dimension.step(), 0.0);
    double last =
        step == 0 ? dimension.max() : Double.parseDouble(dimension.valueAt(dimension.size() - 1));
    if (dimension.isChoice() || this == LIST) {
      ArrayNode list =
          parameter
              .put("parameterType", this == LIST ? "discrete" : type)
              .withArray("/feasibleSpace/list");
      LongStream.range(0, dimension.size())
          .forEach(i -> list.add(ParameterCodec.escape(dimension.valueAt(i))));
      return parameter;
    }
    // Half a step beyond each end gives the end values their share once results are rounded.
    double low = Math.max(dimension.min() - step / 2, dimension.min() / 2);
    switch (this) {
      case INDEX -> range(parameter, "int", 0, (double) (dimension.size() - 1));
      case ROUNDED -> range(parameter, "double", dimension.min() - step / 2, last + step / 2);
      case FINE_INDEX -> range(parameter, "int", 0, FINE_STEPS);
      case EXPONENT ->
          range(parameter, "double", StrictMath.log10(low), StrictMath.log10(last + step / 2));
      case LOG_VALUE -> {
        ObjectNode space = range(parameter, "double", low, last + step / 2);
        if (modern) {
          space.put("distribution", "logUniform");
        }
      }
      default -> {
        ObjectNode space = range(parameter, type, dimension.min(), last);
        if (step != 0) {
          space.put("step", Dimension.plain(step));
        }
        if (this == REAL && modern && dimension.log()) {
          space.put("distribution", "logUniform");
        }
      }
    }
    return parameter;
  }

  ParameterCodec codec(Dimension dimension) {
    if (dimension.isChoice()) {
      return switch (this) {
        case REAL -> ParameterCodec.escaped(dimension.choices());
        case INDEX -> ParameterCodec.choiceIndex(dimension.choices());
        default -> ParameterCodec.plain();
      };
    }
    BigDecimal min = BigDecimal.valueOf(dimension.min());
    BigDecimal max = BigDecimal.valueOf(dimension.max());
    BigDecimal step = dimension.step() == null ? null : BigDecimal.valueOf(dimension.step());
    return switch (this) {
      case EXPONENT -> ParameterCodec.exponent(min, max, step);
      case INDEX -> ParameterCodec.stepIndex(min, max, requireNonNull(step));
      case FINE_INDEX ->
          ParameterCodec.stepIndex(
              min, max, max.subtract(min).divide(BigDecimal.valueOf(FINE_STEPS)));
      default -> step == null ? ParameterCodec.plain() : ParameterCodec.snapped(min, max, step);
    };
  }

  private static ObjectNode range(ObjectNode parameter, String type, double min, double max) {
    return parameter
        .put("parameterType", type)
        .putObject("feasibleSpace")
        .put("min", Dimension.plain(min))
        .put("max", Dimension.plain(max));
  }
}
