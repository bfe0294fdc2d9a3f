package io.katib4j.tune.internal.manifest;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import java.util.regex.Pattern;

/** Gives unquoted text the type that kubectl does, which follows YAML 1.1. */
final class Scalars {
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
  private static final Pattern NULL = Pattern.compile("|~|null|Null|NULL");
  private static final Pattern TRUE = Pattern.compile("y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON");
  private static final Pattern FALSE =
      Pattern.compile("n|N|no|No|NO|false|False|FALSE|off|Off|OFF");
  private static final Pattern WHOLE =
      Pattern.compile("[-+]?(0[xX]\\p{XDigit}{1,15}|0[oO]?[0-7]{0,20}|[1-9]\\d{0,17})");
  private static final Pattern DECIMAL =
      Pattern.compile("[-+]?(\\.\\d++|\\d++(\\.\\d*+)?)([eE][-+]?\\d++)?");
  private static final Pattern NOT_FINITE =
      Pattern.compile("[-+]?\\.(inf|Inf|INF)|\\.(nan|NaN|NAN)");

  private Scalars() {}

  static JsonNode resolve(String text, int line) throws Unreadable {
    if (NULL.matcher(text).matches()) {
      return NODES.nullNode();
    }
    if (TRUE.matcher(text).matches() || FALSE.matcher(text).matches()) {
      return NODES.booleanNode(TRUE.matcher(text).matches());
    }
    if (NOT_FINITE.matcher(text).matches()) {
      throw new Unreadable(line, text + " is not a finite number. Write one that is, or quote it.");
    }
    String digits = text.startsWith("_") ? text : text.replace("_", "");
    if (WHOLE.matcher(digits).matches()) {
      return NODES.numberNode(Long.decode(digits.replaceAll("[oO]", "")));
    }
    if (isDecimal(digits)) {
      double number = Double.parseDouble(digits);
      return number == (double) (long) number
          ? NODES.numberNode((long) number)
          : NODES.numberNode(number);
    }
    return NODES.textNode(text);
  }

  static boolean isDecimal(String text) {
    return DECIMAL.matcher(text).matches() && Double.isFinite(Double.parseDouble(text));
  }
}
