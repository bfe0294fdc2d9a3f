package io.katib4j.internal;

import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** This process's place among those of one job, by the variables that its launcher has set. */
public final class Rank {
  /** The setting that gives the rank where no launcher's variable does. */
  public static final String SETTING = "KATIB4J_RANK";

  private static final String TF_CONFIG = "TF_CONFIG";

  /** A process's own come before its pod's, since a pod can hold several processes. */
  private static final List<String> VARIABLES =
      List.of(
          "OMPI_COMM_WORLD_RANK",
          "PMIX_RANK",
          "PMI_RANK",
          "RANK",
          TF_CONFIG,
          "PET_NODE_RANK",
          "JOB_COMPLETION_INDEX");

  private static final List<String> TF_ROLES =
      List.of("chief", "master", "worker", "ps", "evaluator");

  /** The rank, of which the first is 0. */
  public final int number;

  /** The variable that told it. */
  public final String variable;

  private Rank(int number, String variable) {
    this.number = number;
    this.variable = variable;
  }

  /** Returns this process's rank, or null if nothing gives it one. */
  public static @Nullable Rank ofProcess() {
    return of(Settings.get(SETTING), System.getenv());
  }

  /** Returns whether this process is the first of its job, or alone. */
  public static boolean isFirst() {
    Rank rank = ofProcess();
    return rank == null || rank.number == 0;
  }

  static @Nullable Rank of(@Nullable String setting, Map<String, String> environment) {
    if (setting != null) {
      if (whole(setting) < 0) {
        throw Settings.invalid(SETTING, setting, "a whole number from 0 up");
      }
      return new Rank(whole(setting), SETTING);
    }
    for (String variable : VARIABLES) {
      String text = environment.getOrDefault(variable, "").strip();
      if (text.isEmpty()) {
        // Compiling the patterns would cost the first report a third of its time.
        continue;
      }
      int number = variable.equals(TF_CONFIG) ? ofTensorFlow(text) : whole(text);
      // Alone, RANK may well be a hyperparameter.
      if (number >= 0 && (!variable.equals("RANK") || environment.containsKey("WORLD_SIZE"))) {
        return new Rank(number, variable);
      }
    }
    return null;
  }

  /** Counts through the cluster's roles in order. Returns -1 if the text names no task. */
  private static int ofTensorFlow(String config) {
    String task = field(config, "task", "\\{([^}]*)}");
    String role = field(task, "type", "\"(\\w+)\"");
    int index = Math.max(0, whole(field(task, "index", "\"?(\\d+)")));
    int before = 0;
    for (String each : TF_ROLES) {
      if (each.equalsIgnoreCase(role)) {
        return before + index;
      }
      // Each address is in two quotes, and an IPv6 one holds brackets.
      String addresses = field(config, each, "\\[((?:[\\s,]*+\"[^\"]*+\")*+)");
      before += (int) addresses.chars().filter(c -> c == '"').count() / 2;
    }
    return -1;
  }

  private static String field(String json, String name, String value) {
    Matcher matcher = Pattern.compile("(?i)\"" + name + "\"\\s*:\\s*" + value).matcher(json);
    return matcher.find() ? matcher.group(1) : "";
  }

  private static int whole(String text) {
    return text.matches("\\d{1,9}") ? Integer.parseInt(text) : -1;
  }
}
