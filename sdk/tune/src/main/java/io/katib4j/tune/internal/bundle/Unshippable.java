package io.katib4j.tune.internal.bundle;

import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Says why a value could not be serialized, and what to do. */
final class Unshippable {
  private Unshippable() {}

  /** Returns the rest of a sentence that starts with the value's name, and the fix. */
  static String why(
      @Nullable Object value, IOException cause, ReachableCode code, Language language) {
    String type = String.valueOf(cause.getMessage());
    if (cause instanceof Serializer.TooLarge) {
      return "is too large: the limit is "
          + (Serializer.MAX_BYTES >> 20)
          + " MiB. Save it to a file, ship that with"
          + " file(name, path), and load it from trial.file(name).";
    } else if (value instanceof Path) {
      return "is not serializable, and a trial may not have that path. Ship it with file(name,"
          + " path), and open trial.file(name).";
    } else if (value != null
        && !(value instanceof Serializable)
        && KotlinObject.of(value.getClass()).isPresent()) {
      return because(
          cause,
          "Use the object by its name inside a lambda, or declare it with \":"
              + " java.io.Serializable\".");
    } else if (type.contains("$$Lambda")) {
      return because(cause, language.shipLambda);
    } else if (code.node(type.replace('.', '/')) == null) {
      // A library's class, which the user cannot change.
      return because(cause, "Create it inside the objective, from values that are serializable.");
    }
    return because(cause, language.shipObject);
  }

  static String because(IOException cause, String fix) {
    return "is not serializable (" + cause.getMessage() + "). " + fix;
  }
}
