package io.katib4j.tune.internal.command;

import io.katib4j.tune.internal.file.Key;
import io.katib4j.tune.internal.file.Keys;
import io.katib4j.tune.internal.file.SearchFile;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParseResult;

/** The options of {@code katib4j tune} that stand for the keys of a search file. */
final class SpecFlags {
  private SpecFlags() {}

  static void addTo(CommandSpec tune) {
    for (Key<?> key : Keys.all()) {
      String label = key.form().label();
      if (!label.isEmpty()) {
        boolean isSwitch = label.equals("true|false");
        tune.addOption(
            OptionSpec.builder(names(key))
                .type(isSwitch ? boolean.class : String.class)
                .paramLabel((key.shape() == Key.Shape.NAMED ? "NAME=" : "") + label)
                .arity(isSwitch ? "0" : "1")
                .description(key.help())
                .build());
      }
    }
  }

  /**
   * Applies the name and the flags, in the order in which they were typed. Returns the words that
   * are left, which are the command.
   */
  static List<String> override(SearchFile file, ParseResult parsed, List<String> words) {
    List<String> all = parsed.originalArgs();
    int afterDashes = all.contains("--") ? all.size() - all.indexOf("--") - 1 : 0;
    boolean named = words.size() > (parsed.hasMatchedOption("-f") ? afterDashes : 0);
    if (named) {
      file.override("name", Key.Shape.ONE, "NAME", words.get(0));
    }
    Map<OptionSpec, Integer> seen = new HashMap<>();
    for (OptionSpec option : parsed.matchedOptions()) {
      int index = seen.merge(option, 1, Integer::sum) - 1;
      for (Key<?> key : Keys.all()) {
        if (Arrays.equals(option.names(), names(key))) {
          file.override(
              key.name(),
              key.shape(),
              option.longestName(),
              option.typedValues().get(index).toString());
        }
      }
    }
    return words.subList(named ? 1 : 0, words.size());
  }

  private static String[] names(Key<?> key) {
    return switch (key.name()) {
      case "parameters" -> new String[] {"-p", "--parameter"};
      case "additionalMetrics" -> new String[] {"--metric"};
      default ->
          new String[] {"--" + key.name().replaceAll("[A-Z]", "-$0").toLowerCase(Locale.ROOT)};
    };
  }
}
