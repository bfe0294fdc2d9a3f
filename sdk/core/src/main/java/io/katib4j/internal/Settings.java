package io.katib4j.internal;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Settings from a system property, or else the environment. */
public final class Settings {
  /** The variable that is set in a TrainJob. */
  public static final String TRAINER_URL = "KUBEFLOW_TRAINER_SERVER_URL";

  public static final String TRIAL_NAME = "KATIB_TRIAL_NAME";
  public static final String DB_MANAGER_ADDRESS = "KATIB_DB_MANAGER_ADDRESS";
  public static final String FIRST_RANK_ONLY = "KATIB4J_FIRST_RANK_ONLY";

  private Settings() {}

  /**
   * Reads {@code KATIB_TRIAL_NAME} from the property {@code katib.trial.name}, the property of the
   * variable's own name, or the variable. A blank value counts as unset.
   */
  public static @Nullable String get(String variable) {
    String[] values = {
      System.getProperty(variable.toLowerCase(Locale.ROOT).replace('_', '.')),
      System.getProperty(variable),
      System.getenv(variable)
    };
    for (String value : values) {
      if (value != null && !value.isBlank()) {
        return value.strip();
      }
    }
    return null;
  }

  /** Reads a number above zero. */
  public static double positive(String variable, double fallback) {
    String text = get(variable);
    if (text == null) {
      return fallback;
    }
    try {
      double value = Double.parseDouble(text);
      if (value > 0) {
        return value;
      }
    } catch (NumberFormatException e) {
      throw invalid(variable, text, "a number above zero");
    }
    throw invalid(variable, text, "a number above zero");
  }

  /** Reads {@code true} or {@code false}. */
  public static boolean flag(String variable, boolean fallback) {
    String text = get(variable);
    if (text == null) {
      return fallback;
    }
    if (!text.equalsIgnoreCase("true") && !text.equalsIgnoreCase("false")) {
      throw invalid(variable, text, "true or false");
    }
    return Boolean.parseBoolean(text);
  }

  public static IllegalArgumentException invalid(String variable, String text, String expected) {
    return new IllegalArgumentException(
        "The setting " + variable + " is " + Names.quote(text) + ", but must be " + expected);
  }
}
