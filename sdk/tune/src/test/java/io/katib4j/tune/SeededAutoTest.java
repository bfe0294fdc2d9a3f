package io.katib4j.tune;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A seed gives the same points on every machine. A change to them belongs in the changelog. */
class SeededAutoTest {
  private final TuneSpec.Builder spec =
      TuneSpec.builder("seeded")
          .parameter("x", Search.uniform(0, 1))
          .parameter("kind", Search.choice("a", "b"))
          .parameter("depth", Search.integer(1, 9).when("kind", "a"))
          .minimize("loss")
          .algorithm(Algorithm.named("auto").seed(7));

  @Test
  void oneAtATime() {
    assertThat(thirtieth(1)).hasToString("{x=0.6938530598035023, kind=a, depth=9}");
  }

  @Test
  void severalAtATimeWithTwoObjectivesAndAConstraint() {
    spec.minimize("size").requireAtMost("size", 6);

    assertThat(thirtieth(3)).hasToString("{x=0.41234421820478956, kind=b}");
  }

  /** Each point depends on all before it. */
  private Map<String, String> thirtieth(int parallel) {
    Optimizer optimizer = Optimizer.create(spec.maxTrials(30).parallelTrials(parallel).build());
    Deque<Proposal> open = new ArrayDeque<>();
    for (int number = 1; number < 30; number++) {
      open.add(optimizer.ask());
      if (open.size() == parallel) {
        Proposal oldest = open.remove();
        double x = oldest.getDouble("x");
        int depth = oldest.has("depth") ? oldest.getInt("depth") : 2;
        optimizer.tell(
            oldest, Map.of("loss", (x - 0.7) * (x - 0.7) + 1.0 / depth, "size", depth + x));
      }
    }
    return optimizer.ask().parameters();
  }
}
