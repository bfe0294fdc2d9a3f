package io.katib4j.tune.internal.imports;

import io.katib4j.internal.Names;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Study;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads parameters' values, however a spreadsheet or pandas has written them. */
final class Cells {
  /** The words that pandas writes as an empty cell. */
  private static final Pattern MISSING = Pattern.compile("(?i)none|null|nan|n/?a");

  private Cells() {}

  /**
   * Returns a line's parameters as text.
   *
   * @param columns the column of each parameter
   * @param study says which texts are choices, and which empty cells stand for one
   */
  static Map<String, String> parameters(
      Sheet sheet, Sheet.Line line, Map<String, Integer> columns, @Nullable Study study)
      throws Unreadable {
    Map<String, String> texts = new LinkedHashMap<>();
    Map<String, String> meant = new HashMap<>();
    for (Map.Entry<String, Integer> column : columns.entrySet()) {
      String cell = sheet.text(line, column.getValue());
      Dimension known = dimension(study, column.getKey());
      boolean listed = known != null && known.choices().contains(cell);
      String text = listed ? cell : sheet.plain(line, cell);
      boolean absent = listed ? cell.isEmpty() : cell.isBlank();
      if (!absent) {
        texts.put(column.getKey(), text);
      }
      if (known != null) {
        meant.put(column.getKey(), absent && !listed ? missing(known) : match(known, text));
      }
    }
    if (study != null) {
      study.conditions().active(meant::get).forEach(texts::putIfAbsent);
    }
    return texts;
  }

  /** Returns a parameter, with the baseline's value among any choices; or null. */
  static @Nullable Dimension dimension(@Nullable Study study, String name) {
    return study == null
        ? null
        : study.dimensions().stream()
            .filter(each -> each.name().equals(name))
            .map(
                each ->
                    each.isChoice() ? each.admitting(study.protocol().baseline().get(name)) : each)
            .findAny()
            .orElse(null);
  }

  private static @Nullable String missing(Dimension dimension) {
    List<String> words = dimension.choices().stream().filter(MISSING.asMatchPredicate()).toList();
    return words.size() == 1 ? words.get(0) : null;
  }

  /** Returns the value that text stands for, or null. */
  static @Nullable String match(Dimension dimension, String text) {
    String exact = dimension.canonical(text.strip());
    if (dimension.choices().contains(text) || exact != null) {
      return dimension.choices().contains(text) ? text : exact;
    }
    if (dimension.choices().contains("'" + text)) {
      // A spreadsheet, or an older export, lets a choice's own apostrophe pass for a guard.
      return "'" + text;
    }
    List<String> alike =
        dimension.choices().stream().filter(each -> isSame(each.strip(), text.strip())).toList();
    return alike.size() == 1 ? alike.get(0) : null;
  }

  static boolean isSame(String one, String other) {
    return (isNumber(one) && isNumber(other))
        ? new BigDecimal(one).compareTo(new BigDecimal(other)) == 0
        : one.equalsIgnoreCase(other);
  }

  static boolean isNumber(String text) {
    return Sheet.NUMBER.matcher(text).matches();
  }

  static Unreadable rejection(Export.Row row, String name, String text, String expected) {
    return new Unreadable(
        row.place()
            + " has "
            + Names.quote(text)
            + " for the parameter "
            + Names.quote(name)
            + ". Make it "
            + expected);
  }
}
