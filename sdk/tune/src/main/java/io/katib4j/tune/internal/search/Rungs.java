package io.katib4j.tune.internal.search;

import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Study;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The amounts of its resource that hyperband gives to trials. */
public final class Rungs {
  static final String MOST = "r_l";
  static final String RESOURCE = "resource_name";
  static final String ETA = "eta";

  /** Katib reads 0 and below as the default. */
  static final Setting ETA_VALUES = Setting.number("a number above 1", x -> x > 1 || x <= 0);

  private static final int MAX_RUNGS = 32;

  private Rungs() {}

  static double eta(AlgorithmSpec algorithm) {
    String given = algorithm.settings().getOrDefault(ETA, "");
    return Setting.POSITIVE.accepts().test(given) ? Double.parseDouble(given) : 3;
  }

  /**
   * Returns the resource as a list of its rungs, least first; or null if the study is not hyperband
   * over a parameter of numbers.
   */
  public static @Nullable Dimension of(Study study) {
    AlgorithmSpec algorithm = study.algorithm();
    String most = algorithm.settings().getOrDefault(MOST, "");
    if (!algorithm.name().equals("hyperband") || !Setting.POSITIVE.accepts().test(most)) {
      return null;
    }
    return study.dimensions().stream()
        .filter(each -> each.name().equals(algorithm.settings().get(RESOURCE)) && isNumeric(each))
        .findFirst()
        .map(each -> ladder(each, Double.parseDouble(most), eta(algorithm)))
        .orElse(null);
  }

  static boolean isNumeric(Dimension resource) {
    return resource.isChoice()
        ? !resource.choices().isEmpty()
            && resource.choices().stream().allMatch(Setting.NUMBER.accepts())
        : Double.isFinite(resource.max() - resource.min());
  }

  /** Returns the least value of a numeric resource. */
  static double least(Dimension resource) {
    return Double.parseDouble(
        nearest(resource, Double.NEGATIVE_INFINITY, Double.POSITIVE_INFINITY));
  }

  private static Dimension ladder(Dimension resource, double most, double eta) {
    double least = least(resource);
    // As in Katib, rungs go down to 1; and further for a resource such as a share of the data.
    double floor = (least > 0 ? Math.min(1, least) : 1) * (1 - 1e-9);
    double amount = Double.parseDouble(nearest(resource, most, most));
    List<String> rungs = new ArrayList<>();
    for (int i = 0; i < MAX_RUNGS && (i == 0 || amount >= floor); i++) {
      String rung = nearest(resource, amount, most);
      if (i == 0 || Double.parseDouble(rung) > 0) {
        rungs.add(0, rung);
      }
      amount /= eta;
    }
    return Dimension.choice(resource.name(), rungs.stream().distinct().toList(), true);
  }

  /**
   * Returns the resource's value nearest to an amount, and not above {@code most} if it has one.
   */
  private static String nearest(Dimension resource, double amount, double most) {
    if (resource.isChoice()) {
      List<String> rising =
          resource.choices().stream()
              .sorted(Comparator.comparingDouble(Double::parseDouble))
              .toList();
      String nearest = rising.get(0);
      for (String each : rising) {
        double value = Double.parseDouble(each);
        if (value <= most && value - amount < amount - Double.parseDouble(nearest)) {
          nearest = each;
        }
      }
      return nearest;
    }
    double within = Math.max(resource.min(), Math.min(resource.max(), amount));
    Double step = resource.step();
    if (step == null || resource.size() == Long.MAX_VALUE) {
      return Double.toString(within);
    }
    long index = Math.min(resource.size() - 1, Math.round((within - resource.min()) / step));
    return resource.valueAt(
        index > 0 && Double.parseDouble(resource.valueAt(index)) > most ? index - 1 : index);
  }
}
