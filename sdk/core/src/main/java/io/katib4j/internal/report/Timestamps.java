package io.katib4j.internal.report;

import java.time.LocalDateTime;
import java.time.ZoneOffset;

/** Formats times as RFC 3339 in UTC, at a fixed width so that they also sort as text. */
final class Timestamps {
  private final char[] text = "0000-00-00T00:00:00.000000Z".toCharArray();
  private long second = Long.MIN_VALUE;

  String format(long micros) {
    long wanted = Math.floorDiv(micros, 1_000_000);
    if (wanted != second) {
      second = wanted;
      LocalDateTime time = LocalDateTime.ofEpochSecond(second, 0, ZoneOffset.UTC);
      put(0, 4, time.getYear());
      put(5, 2, time.getMonthValue());
      put(8, 2, time.getDayOfMonth());
      put(11, 2, time.getHour());
      put(14, 2, time.getMinute());
      put(17, 2, time.toLocalTime().toSecondOfDay() % 60);
    }
    put(20, 6, Math.floorMod(micros, 1_000_000));
    return new String(text);
  }

  private void put(int at, int width, int number) {
    int rest = number;
    for (int i = at + width - 1; i >= at; i--) {
      text[i] = (char) ('0' + rest % 10);
      rest /= 10;
    }
  }
}
