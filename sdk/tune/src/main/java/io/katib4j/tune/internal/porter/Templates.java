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

  /** Fills the options and variables of a {@code java ... -jar LAUNCHER VALUES...} command. */
  static void fill(ProcessBuilder builder) throws IOException {
    List<String> words = builder.command();
    int jar = words.indexOf("-jar");
    Map<String, String> variables = new HashMap<>(builder.environment());
    variables.values().removeIf(text -> !Placeholders.OF_JVM.areIn(text));
    if (jar < 0
        || (variables.isEmpty()
            && words.subList(0, jar).stream().noneMatch(Placeholders.OF_JVM::areIn))) {
      return;
    }
    Map<String, String> values =
        Placeholders.of(decoder(words.get(jar + 1)).decode(words.subList(jar + 2, words.size())));
    List<String> filled = new ArrayList<>(Placeholders.OF_JVM.fill(words.subList(0, jar), values));
    filled.addAll(words.subList(jar, words.size()));
    builder.command(filled);
    variables.keySet().forEach(builder.environment()::remove);
    builder.environment().putAll(Placeholders.OF_JVM.fill(variables, values));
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
