package io.katib4j.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** The numbers of a CSV resource, split into rows for training and rows for validation. */
final class Table {
  private Table() {}

  /** Returns every fifth row if {@code heldOut}, and otherwise the rest. */
  static List<double[]> rows(String resource, boolean heldOut) {
    try (InputStream in = requireNonNull(Table.class.getResourceAsStream(resource))) {
      List<String> lines = new String(in.readAllBytes(), UTF_8).lines().toList();
      return IntStream.range(0, lines.size())
          .filter(i -> (i % 5 == 0) == heldOut)
          .mapToObj(
              i ->
                  Arrays.stream(lines.get(i).split(",", -1))
                      .mapToDouble(Double::parseDouble)
                      .toArray())
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
