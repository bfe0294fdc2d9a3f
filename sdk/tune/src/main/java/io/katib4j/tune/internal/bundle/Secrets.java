package io.katib4j.tune.internal.bundle;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Recognizes secrets by their names, so that they do not travel with static state. */
final class Secrets {
  private static final Pattern NAME =
      Pattern.compile(
          "(?i).*(passw(or)?d|secret|credential|(api|access|private)[_.-]?key|(^|[_.-]|access|auth|api|bearer)token$).*");

  /** A shorter text may be in a value by chance. */
  private static final int LEAST_LENGTH = 8;

  private Secrets() {}

  static boolean isNamed(String name, @Nullable Object value) {
    return (value instanceof String text ? !text.isEmpty() : value instanceof char[])
        && NAME.matcher(name).matches();
  }

  /** Returns the name of a secret variable or property whose value is among some bytes. */
  static Optional<String> within(byte[] bytes) {
    String text = new String(bytes, ISO_8859_1);
    if (text.contains("java.vm.specification.vendor")) {
      return Optional.of("System.getProperties()");
    }
    return Stream.<Map<?, ?>>of(System.getenv(), System.getProperties())
        .flatMap(settings -> settings.entrySet().stream())
        .filter(
            each ->
                each.getValue() instanceof String value
                    && value.length() >= LEAST_LENGTH
                    && isNamed(each.getKey().toString(), value)
                    && text.contains(new String(value.getBytes(UTF_8), ISO_8859_1)))
        .map(each -> each.getKey().toString())
        .findFirst();
  }
}
