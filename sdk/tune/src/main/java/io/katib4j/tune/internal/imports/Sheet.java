package io.katib4j.tune.internal.imports;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.dataformat.csv.CsvFactory;
import com.fasterxml.jackson.dataformat.csv.CsvSchema;
import com.google.common.base.CharMatcher;
import io.katib4j.internal.Names;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A table of trials as a spreadsheet may have saved it: with a title, blank rows, or semicolons.
 */
final class Sheet {
  static final Pattern NUMBER = Pattern.compile("[-+]?(\\d+\\.?\\d*|\\.\\d+)([eE][-+]?\\d{1,3})?");
  private static final Pattern COMMA_NUMBER = Pattern.compile("[-+]?\\d*,\\d+([eE][-+]?\\d{1,3})?");
  private static final Pattern THOUSANDS = Pattern.compile("[-+]?[1-9]\\d{0,2}[.,]\\d{3}");
  private static final Pattern GUARD =
      Pattern.compile("^'(?='*(?:[\\t\\r]|\\s*[-=+@\uff0d\uff1d\uff0b\uff20]))");
  private static final int TITLE_ROWS = 20;

  final List<String> header;
  final List<Line> lines;

  /** Whether some number has a decimal comma that cannot be one of thousands. */
  private final boolean commas;

  /** The same for a decimal point. */
  private final boolean points;

  /** A row, and the line of the file on which it starts. */
  record Line(int number, List<String> cells) {
    String place() {
      return "line " + number;
    }
  }

  private Sheet(Line head, List<Line> lines, char separator) throws Unreadable {
    this.header = head.cells.stream().map(String::strip).toList();
    this.lines = lines;
    List<String> sure =
        lines.stream()
            .flatMap(line -> line.cells.stream().map(String::strip))
            .filter(cell -> !THOUSANDS.matcher(cell).matches())
            .toList();
    this.points =
        separator == ','
            || sure.stream().anyMatch(cell -> cell.contains(".") && NUMBER.matcher(cell).matches());
    this.commas = !points && sure.stream().anyMatch(COMMA_NUMBER.asMatchPredicate());
    Set<String> seen = new HashSet<>();
    for (String name : header) {
      if (!name.isEmpty() && !seen.add(name)) {
        throw new Unreadable("it has the column " + Names.quote(name) + " twice. Remove one");
      }
    }
    for (Line line : lines) {
      if (line.cells.stream().skip(header.size()).anyMatch(cell -> !cell.isBlank())) {
        throw new Unreadable(
            line.place()
                + " has more cells than the header. Quote a cell that holds a "
                + separator);
      }
    }
  }

  static Sheet of(String text) throws Unreadable {
    for (char separator : new char[] {',', ';', '\t', '|'}) {
      List<String> first = text.lines().limit(TITLE_ROWS).toList();
      for (int i = 0; i < first.size(); i++) {
        List<String> words =
            List.of(
                first
                    .get(i)
                    .toLowerCase(Locale.ROOT)
                    .replaceAll("[\" ]", "")
                    .split("[" + separator + "]", -1));
        if (words.containsAll(List.of("number", "state"))) {
          List<Line> all = parse(text.split("\\r\\n|\\r|\\n", i + 1)[i], separator, i);
          Line last = all.get(all.size() - 1);
          if (last.cells.size() < all.get(0).cells.size() && !text.matches("(?s).*[\\r\\n]")) {
            throw new Unreadable(last.place() + " is cut short. Export it again");
          }
          return new Sheet(all.get(0), all.subList(1, all.size()), separator);
        }
      }
    }
    throw new Unreadable(
        "it has no header with the columns number and state. Give a .json or .csv file that"
            + " save(...) wrote, or the CSV of Optuna's trials_dataframe()");
  }

  private static List<Line> parse(String text, char separator, int skipped) throws Unreadable {
    List<Line> lines = new ArrayList<>();
    int start = skipped + 1;
    try (JsonParser csv = new CsvFactory().createParser(text)) {
      csv.setSchema(CsvSchema.emptySchema().withColumnSeparator(separator));
      while (csv.nextToken() == JsonToken.START_ARRAY) {
        List<String> cells = new ArrayList<>();
        while (csv.nextToken() != JsonToken.END_ARRAY) {
          cells.add(GUARD.matcher(csv.getText()).replaceFirst(""));
        }
        if (!cells.stream().allMatch(String::isBlank)) {
          lines.add(new Line(start, cells));
        }
        start += 1 + cells.stream().mapToInt(cell -> CharMatcher.is('\n').countIn(cell)).sum();
      }
    } catch (IOException e) {
      throw new Unreadable(
          "line "
              + start
              + " has a quote that is out of place or not closed. Mend it, or export it again");
    }
    return lines;
  }

  /** Returns the columns whose names have a prefix in any case, by the rest of their names. */
  Map<String, Integer> columns(String prefix) {
    Map<String, Integer> columns = new LinkedHashMap<>();
    for (int i = 0; i < header.size(); i++) {
      if (header.get(i).regionMatches(true, 0, prefix, 0, prefix.length())) {
        columns.put(header.get(i).substring(prefix.length()), i);
      }
    }
    return columns;
  }

  /** Returns the number of a line's trial. */
  int trial(Line line) throws Unreadable {
    Double given = number(line, "number", text(line, "number"));
    if (given == null || given != Math.rint(given) || given < 0 || given >= Integer.MAX_VALUE) {
      throw new Unreadable(
          line.place() + " has no trial's number. Give it one, or remove the line");
    }
    return given.intValue();
  }

  /** Returns the numbers in those of the columns that are not empty. */
  Map<String, Double> numbers(Line line, Map<String, Integer> columns) throws Unreadable {
    Map<String, Double> values = new LinkedHashMap<>();
    for (Map.Entry<String, Integer> each : columns.entrySet()) {
      Double value = number(line, header.get(each.getValue()), text(line, each.getValue()));
      if (value != null) {
        values.put(each.getKey(), value);
      }
    }
    return values;
  }

  /** Returns whether a cell has the form that numbers have in this file. */
  boolean isNumber(String cell) {
    return NUMBER.matcher(commas ? cell.strip().replace(',', '.') : cell.strip()).matches();
  }

  /** Returns a cell of the column of that name in any case, or nothing. */
  String text(Line line, String column) {
    return IntStream.range(0, header.size())
        .filter(i -> header.get(i).equalsIgnoreCase(column))
        .mapToObj(i -> text(line, i))
        .findFirst()
        .orElse("");
  }

  String text(Line line, int column) {
    return column < line.cells.size() ? line.cells.get(column) : "";
  }

  /** Returns a cell with a decimal point, if it is a number; and otherwise as it is. */
  String plain(Line line, String cell) throws Unreadable {
    String text = cell.strip();
    if (THOUSANDS.matcher(text).matches() && !(text.contains(",") ? commas : points)) {
      throw new Unreadable(
          line.place()
              + " has "
              + Names.quote(text)
              + ", which may be thousands or decimals. Save numbers without grouping");
    }
    return commas && COMMA_NUMBER.matcher(text).matches() ? text.replace(',', '.') : cell;
  }

  /** Returns a cell's number, or null if it is empty. */
  @Nullable Double number(Line line, String column, String cell) throws Unreadable {
    String text = plain(line, cell).strip();
    if (text.isEmpty()) {
      return null;
    }
    if (text.matches("(?i)nan|[-+]?inf(inity)?")) {
      return Double.valueOf(
          text.replaceFirst("(?i)nan", "NaN").replaceFirst("(?i)inf.*", "Infinity"));
    }
    if (!NUMBER.matcher(text).matches()) {
      throw new Unreadable(
          line.place()
              + " has "
              + Names.quote(text)
              + " under "
              + Names.quote(column)
              + ". Make it a plain number, such as 1234.5");
    }
    return Double.valueOf(text);
  }
}
