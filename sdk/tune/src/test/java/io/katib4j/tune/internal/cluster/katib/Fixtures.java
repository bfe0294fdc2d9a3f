package io.katib4j.tune.internal.cluster.katib;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.internal.Address;
import io.katib4j.tune.ResumePolicy;
import io.katib4j.tune.internal.cluster.delivery.DeliverySettings;
import io.katib4j.tune.internal.cluster.delivery.Placement;
import io.katib4j.tune.internal.cluster.delivery.PodOptions;
import io.katib4j.tune.internal.cluster.kube.Login;
import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Limits;
import io.katib4j.tune.internal.spec.Resources;
import io.katib4j.tune.internal.spec.Study;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Studies and settings for tests of the cluster backends. */
public final class Fixtures {
  static final Dimension X =
      new Dimension("x", Dimension.Kind.DOUBLE, 0, 1, null, false, List.of());
  public static final Placement PLACEMENT =
      new Placement("image", "bundle", false, "claim", Set.of("claim"), false, null, 0);

  private Fixtures() {}

  public static Study study(int trials, int parallel, Long timeBudget, Dimension... dimensions) {
    return new Study(
        "e",
        dimensions.length == 0 ? List.of(X) : List.of(dimensions),
        Map.of(),
        new Goal("loss", false, null, List.of(), Map.of()),
        new AlgorithmSpec("random", Map.of(AlgorithmSpec.SEED, "1")),
        new Budget(trials, parallel, null, timeBudget),
        new Limits(0, null),
        null,
        List.of(),
        new Resources(null, null, Map.of(), List.of()));
  }

  public static ClusterSettings settings(boolean katibSuggestions) {
    return new ClusterSettings(
        new Login(null, null, null),
        Address.parse("127.0.0.1:1"),
        new DeliverySettings(
            new DeliverySettings.Images(null, null, null, false, "amd64"),
            new DeliverySettings.Storage(null, null, "1Gi", false),
            new PodOptions(),
            Duration.ofMinutes(1)),
        true,
        ResumePolicy.NEVER,
        katibSuggestions);
  }

  static ObjectNode experiment(Study study, boolean ownService) {
    return ExperimentWriter.of(study, settings(false), ownService).write("e", PLACEMENT);
  }
}
