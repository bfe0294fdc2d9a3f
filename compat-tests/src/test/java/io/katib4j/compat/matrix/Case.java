package io.katib4j.compat.matrix;

import io.katib4j.compat.support.Checkout;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** One line of matrix.txt. */
record Case(String kind, String name, List<String> words) {
  static final Path LIST = Checkout.ROOT.resolve("compat-tests/matrix.txt");
  static final Path BUILT = Checkout.ROOT.resolve("compat-tests/target/matrix");

  static List<Case> of(String... kinds) throws IOException {
    return Files.readAllLines(LIST).stream()
        .map(line -> List.of(line.strip().split("\\s+")))
        .filter(words -> List.of(kinds).contains(words.get(0)))
        .map(words -> new Case(words.get(0), words.get(1), words.subList(2, words.size())))
        .toList();
  }

  /** Returns where {@link MatrixBuild} builds it. */
  Path folder() {
    return BUILT.resolve(kind + "-" + name);
  }

  List<Path> classPath() throws IOException {
    return Checkout.concat(
        List.of(folder().resolve("target/classes")),
        Checkout.readPath(folder().resolve("classpath.txt")));
  }
}
