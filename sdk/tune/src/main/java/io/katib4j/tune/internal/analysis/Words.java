package io.katib4j.tune.internal.analysis;

import io.katib4j.tune.internal.run.Text;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;

/** Users' text and numbers, made fit for a sentence. */
final class Words {
  private static final int NAME_WIDTH = 60;

  private Words() {}

  static String name(String text) {
    return Text.line(text, NAME_WIDTH);
  }

  /** Returns a finite number: in full if it is whole, and otherwise to five digits. */
  static String number(double value, RoundingMode rounding) {
    BigDecimal exact = BigDecimal.valueOf(value).stripTrailingZeros();
    BigDecimal shown = exact.scale() <= 0 ? exact : exact.round(new MathContext(5, rounding));
    return (Math.abs(value) < 1e15 && shown.scale() < 12)
        ? shown.stripTrailingZeros().toPlainString()
        : Double.toString(shown.doubleValue());
  }
}
