package io.katib4j.tune.internal.cluster.katib;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.Objective;
import io.katib4j.tune.Manifests;
import io.katib4j.tune.internal.cluster.kube.FakeApi;
import io.katib4j.tune.internal.manifest.Manifest;
import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Study;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which service an experiment gets. */
class AdmissionTest extends FakeKatib {
  @Test
  void oursIsTheDefaultAndKatibsAnOption() {
    assertThat(admit("tpe", false).ownService()).isTrue();
    assertThat(admit("tpe", true).ownService()).isFalse();
    assertThat(admit("their-own", false).ownService()).isFalse();
    assertThat(api.get("deployments/e-tpe")).isNull();
  }

  @ParameterizedTest
  @ValueSource(strings = {"POST deployments", "POST services"})
  void aUserWhoMayNotCreateOursGetsKatibs(String forbidden) {
    api.refuse(
        (request, body) ->
            request.equals(forbidden) ? new FakeApi.Refusal(403, "cannot create") : null);
    assertThat(admit("tpe", false).ownService()).isFalse();
  }

  @Test
  void autoRunsUnderAListedNameAndBecomesTpeOnKatibsService() {
    assertThat(admit("auto", false).listedAs()).isEqualTo("bayesianoptimization");
    assertThat(admit("auto", true).study().algorithm().name()).isEqualTo("tpe");
  }

  @Test
  void anAlgorithmThatKatibDoesNotListRunsUnderOneThatItDoes() {
    unlist("sobol");
    ExperimentWriter writer = admit("sobol", false);
    assertThat(writer.listedAs()).isEqualTo("random");
    assertThat(writer.study().algorithm().name()).isEqualTo("sobol");
    assertThatThrownBy(() -> admit("sobol", true)).hasMessageContaining("Suggestion config");
  }

  @Test
  void parallelTpeMovesToAnotherServiceOrIsWarnedOf() {
    Admission admission = new Admission(kube, Fixtures.settings(true));
    ExperimentWriter tpe = admit("tpe", true);
    assertThat(admission.substitute(tpe).listedAs()).isEqualTo("multivariate-tpe");
    assertThat(admission.substitute(admit("tpe", false))).isNull();
    unlist("multivariate-tpe");
    assertThat(admission.substitute(tpe)).isNull();
    assertThat(tpe.warnings()).anyMatch(warning -> warning.contains("same successor"));
  }

  @Test
  void whatIsSureToHangIsRefusedOnlyOnKatibsService() {
    Study study =
        Fixtures.study(9, 1, null)
            .withAlgorithm(
                new AlgorithmSpec("bayesianoptimization", Map.of("n_initial_points", "0")));
    assertThat(Admission.ideal(study, Fixtures.settings(false)).warnings()).isEmpty();
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Admission.ideal(study, Fixtures.settings(true)))
        .withMessageContaining("n_initial_points");
  }

  @Test
  void moreTrialsThanOneObjectHoldsAreWarnedOf() {
    assertThat(
            Admission.ideal(Fixtures.study(20_000, 1, null), Fixtures.settings(false)).warnings())
        .singleElement()
        .asString()
        .contains("1.5 MiB");
  }

  @Test
  void aRenderedExperimentHasASeedAndSaysWhatItNeeds() {
    Study study = Fixtures.study(9, 1, null).withAlgorithm(new AlgorithmSpec("tpe", Map.of()));
    Objective objective = trial -> {};
    String ours = KatibBackend.render(study, Map.of(), objective, Fixtures.settings(false));
    assertThat(ours)
        .startsWith("# Nothing has been uploaded")
        .contains("the claim katib4j", "Deployment and Service e-tpe");
    assertThat(Manifests.check(ours)).isEmpty();
    String katibs = KatibBackend.render(study, Map.of(), objective, Fixtures.settings(true));
    assertThat(katibs)
        .contains("name: \"random_state\"", "kind: \"Secret\"", "name: \"e-katib4j\"")
        .doesNotContain("create()");
    assertThat(Manifests.check(katibs)).isEmpty();
    assertThat(Manifest.read(katibs).toSubmit().path("kind").asText()).isEqualTo("Experiment");
  }

  private void unlist(String algorithm) {
    api.refuse(
        (request, body) ->
            body.at("/spec/algorithm/algorithmName").asText().equals(algorithm)
                ? new FakeApi.Refusal(400, "unable to get Suggestion config data")
                : null);
  }

  private ExperimentWriter admit(String algorithm, boolean katibs) {
    return new Admission(kube, Fixtures.settings(katibs))
        .admit(Fixtures.study(4, 2, null).withAlgorithm(new AlgorithmSpec(algorithm, Map.of())));
  }

  @Test
  void aUserWhoMayNotCreateSecretsIsToldAtOnce() {
    api.refuse(
        (request, body) ->
            request.equals("POST secrets")
                ? new FakeApi.Refusal(403, "cannot create secrets")
                : null);

    assertThatThrownBy(() -> admit("tpe", false))
        .hasMessageContainingAll("Secret", "cannot create secrets", "kubeflow-edit");
  }
}
