package io.katib4j.tune.internal.porter;

import io.katib4j.internal.trial.Decoder;
import io.katib4j.internal.trial.Placeholders;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipFile;

/** Fills the placeholders of a trial's JVM. Katib could not: it carries values in a coded form. */
final class Templates {
  private Templates() {}

  /** Fills the options and variables of a command that ends in its launcher, if any has one. */
  static boolean fill(ProcessBuilder builder, List<String> arguments) throws IOException {
    List<String> words = builder.command();
    Map<String, String> variables = new HashMap<>(builder.environment());
    variables.values().removeIf(text -> !Placeholders.OF_JVM.areIn(text));
    if (variables.isEmpty() && words.stream().noneMatch(Placeholders.OF_JVM::areIn)) {
      return false;
    }
    Map<String, String> values =
        Placeholders.of(decoder(words.get(words.size() - 1)).decode(arguments));
    builder.command(new ArrayList<>(Placeholders.OF_JVM.fill(words, values)));
    variables.keySet().forEach(builder.environment()::remove);
    builder.environment().putAll(Placeholders.OF_JVM.fill(variables, values));
    return true;
  }

  private static Decoder decoder(String launcher) throws IOException {
    try (ZipFile zip = new ZipFile(launcher);
        ObjectInputStream in =
            new ObjectInputStream(zip.getInputStream(zip.getEntry(Decoder.RESOURCE)))) {
      return (Decoder) in.readObject();
    } catch (ClassNotFoundException e) {
      throw new IOException("Cannot read the trial's values: " + e, e);
    }
  }
}
