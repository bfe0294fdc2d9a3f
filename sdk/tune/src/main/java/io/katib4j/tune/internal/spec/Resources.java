package io.katib4j.tune.internal.spec;

import io.katib4j.internal.Checks;
import io.katib4j.internal.Names;
import io.katib4j.internal.trial.Placeholders;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What each of a trial's JVMs is given, and how many it has. A null size is left to the backend.
 */
public record Resources(
    @Nullable Double cpu,
    @Nullable Long memoryBytes,
    Map<String, String> env,
    List<String> jvmOptions,
    int workers,
    boolean reuseJvms) {

  private static final Pattern QUANTITY =
      Pattern.compile("(\\d{1,15}(?:\\.\\d+)?)(?:([kKMGT])(i)?)?");

  public Resources(
      @Nullable Double cpu,
      @Nullable Long memoryBytes,
      Map<String, String> env,
      List<String> jvmOptions) {
    this(cpu, memoryBytes, env, jvmOptions, 1, false);
  }

  /** Returns whether its options or variables differ from trial to trial. */
  public boolean hasPlaceholders() {
    return Stream.concat(jvmOptions.stream(), env.values().stream())
        .anyMatch(Placeholders.OF_JVM::areIn);
  }

  /** Returns it for a trial of these values. What needs a value that is missing is left out. */
  public Resources filled(Map<String, String> parameters) {
    Map<String, String> values = Placeholders.of(parameters);
    return new Resources(
        cpu,
        memoryBytes,
        Placeholders.OF_JVM.fill(env, values),
        Placeholders.OF_JVM.fill(jvmOptions, values),
        workers,
        reuseJvms);
  }

  /** Parses a size as Kubernetes writes it, such as {@code 512Mi} or {@code 1.5G}. */
  public static long bytes(String what, String quantity) {
    Matcher parts = QUANTITY.matcher(Checks.notNull(what, quantity).strip());
    if (!parts.matches()) {
      throw new IllegalArgumentException(
          what
              + " is "
              + Names.quote(quantity)
              + ", but must be a size such as \"512Mi\" or \"4Gi\"");
    }
    int power =
        parts.group(2) == null ? 0 : "KMGT".indexOf(parts.group(2).toUpperCase(Locale.ROOT)) + 1;
    return (long)
        (Double.parseDouble(parts.group(1))
            * Math.pow(parts.group(3) == null ? 1000 : 1024, power));
  }
}
