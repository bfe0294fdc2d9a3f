package io.katib4j.internal.workers;

import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The workers that are still in the objective. Whichever is ended first names them in its last
 * words, since it may only have been waiting for them.
 */
public final class UnfinishedWorkers {
  private static final String TAIL = " had not returned.";

  private final int size;
  private final Set<Integer> returned = ConcurrentHashMap.newKeySet();

  UnfinishedWorkers(int size) {
    this.size = size;
  }

  /** Returns the sentence on them that is in a text, after a space; or nothing. */
  public static String findIn(String lastWords) {
    Matcher sentence = Pattern.compile(" Ranks? [\\d, ]+" + Pattern.quote(TAIL)).matcher(lastWords);
    return sentence.find() ? sentence.group() : "";
  }

  void remove(int rank) {
    returned.add(rank);
  }

  /** Returns that sentence. */
  String describe() {
    List<String> ranks =
        IntStream.range(0, size)
            .filter(rank -> !returned.contains(rank))
            .mapToObj(Integer::toString)
            .collect(Collectors.toList());
    return ranks.isEmpty()
        ? ""
        : (ranks.size() == 1 ? " Rank " : " Ranks ") + String.join(", ", ranks) + TAIL;
  }
}
