package io.katib4j.internal.program;

import io.katib4j.internal.Names;
import io.katib4j.internal.trial.Placeholders;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Checks and fills in the words of a command. */
public final class Words {
  static final String FILES = "trialFiles.";
  static final String ARGUMENTS = "${trial.arguments}";
  private static final List<String> FACTS =
      List.of("trial.arguments", "trial.output", "trial.repeat", "trial.seed");

  private Words() {}

  static String placeholder(String parameter) {
    return "${" + Placeholders.PARAMETERS + parameter + "}";
  }

  static List<String> problems(
      List<String> words,
      Collection<String> parameters,
      Collection<String> conditional,
      Collection<String> files) {
    List<String> known = new ArrayList<>();
    parameters.forEach(name -> known.add(Placeholders.PARAMETERS + name));
    files.forEach(name -> known.add(FILES + name));
    known.addAll(FACTS);
    List<String> problems = new ArrayList<>();
    for (int i = 0; i < words.size(); i++) {
      String word = words.get(i);
      problems.addAll(Placeholders.OF_COMMAND.problems(Names.quote(word), word, known));
      if (word.contains(ARGUMENTS) && (i == 0 || !word.equals(ARGUMENTS))) {
        problems.add(
            Names.quote(word)
                + " stands for several arguments, so it must be a word of its own, after the"
                + " program. With sh -c, write \"$@\" in the script, and after it sh and "
                + ARGUMENTS
                + ".");
      }
      for (String name : conditional) {
        if (word.contains(placeholder(name))
            && followsOption(words, i)
            && !isValueOf(words.get(i - 1), word, name)) {
          problems.add(
              Names.quote(word)
                  + " is left out where "
                  + Names.quote(name)
                  + " is inactive, and it is unclear whether "
                  + words.get(i - 1)
                  + " should go too. Join the two in one word, part them, or use "
                  + ARGUMENTS
                  + ".");
        }
      }
    }
    return problems;
  }

  /** Fills each word. One that lacks a value is left out, with the option that it follows. */
  public static List<String> fill(
      List<String> words,
      Map<String, String> values,
      Map<String, String> parameters,
      Dialect dialect) {
    List<String> filled = new ArrayList<>();
    for (int i = 0; i < words.size(); i++) {
      String word = Placeholders.OF_COMMAND.fill(words.get(i), values);
      if (words.get(i).equals(ARGUMENTS)) {
        parameters.forEach(
            (name, value) -> {
              if (dialect.texts.contains(name) || !value.matches("true|false")) {
                filled.add("--" + name + "=" + values.get(Placeholders.PARAMETERS + name));
              } else if (value.equals("true")) {
                filled.add("--" + name);
              }
            });
      } else if (word != null) {
        filled.add(word);
      } else if (followsOption(words, i)) {
        filled.remove(filled.size() - 1);
      }
    }
    return filled;
  }

  private static boolean followsOption(List<String> words, int index) {
    return index > 1
        && words.get(index - 1).matches("--?\\p{L}[^=$\\s]*+")
        && !words.get(index).startsWith("-");
  }

  /** A bare value may follow a flag that takes none, and a script is more than a value. */
  private static boolean isValueOf(String option, String word, String parameter) {
    if (!word.equals(placeholder(parameter))) {
      return !word.contains(" ");
    }
    String own = letters(option);
    String name = letters(parameter);
    return name.startsWith(own) || own.contains(name) || (own.length() > 1 && name.endsWith(own));
  }

  private static String letters(String text) {
    return text.replaceAll("[-_.]", "").toLowerCase(Locale.ROOT);
  }
}
