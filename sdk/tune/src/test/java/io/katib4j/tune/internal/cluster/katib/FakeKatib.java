package io.katib4j.tune.internal.cluster.katib;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.cluster.kube.FakeApi;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A test with an experiment called e on a fake API server, whose Katib it plays. */
abstract class FakeKatib {
  static final String READY = "status: {conditions: [{type: Available, status: 'True'}]}";

  FakeApi api;
  Kube kube;
  final DbLink.Pool links = new DbLink.Pool();

  @BeforeEach
  void start(@TempDir Path folder) throws IOException {
    api = new FakeApi(folder);
    kube = api.connect();
  }

  @AfterEach
  void end() {
    links.close();
    api.close();
  }

  ClusterRun run(Study study, boolean ownService) {
    ClusterRun run = attach(Fixtures.experiment(study, ownService));
    new HostPod(kube, kube.get(ExperimentView.KIND, "e"), study).ensure();
    playControllers();
    return run;
  }

  /** Gives the host's Job a ready pod, or takes it away with that Job. */
  void playControllers() {
    api.remove("pods/host");
    JsonNode job = api.get("jobs/e-katib4j");
    if (job != null) {
      api.apply("pods/host", job.at("/spec/template"));
      api.apply(
          "pods/host", "status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}");
    }
    if (api.get("deployments/e-random") != null) {
      api.apply("deployments/e-random", READY);
    }
  }

  /** Does so whenever that Job comes or goes. */
  void keepPlayingControllers(Consumer<String> also) {
    api.beforeReply(
        request -> {
          if (request.matches("POST jobs|DELETE jobs/e-katib4j")) {
            playControllers();
          }
          also.accept(request);
        });
  }

  ClusterRun attach(JsonNode experiment) {
    api.apply(
        "secrets/e-katib4j-seal",
        ObjectiveSecret.secret(new ExperimentView(experiment), Json.object()).json().get());
    return new ClusterRun(
        kube,
        Fixtures.settings(false),
        links,
        new ExperimentView(api.apply("experiments/e", experiment)));
  }

  /** Starts the next trial now. */
  void startTrial(int number) {
    ObjectNode suggestion =
        api.apply("suggestions/e", "spec: {requests: " + number + "}").deepCopy();
    suggestion.withArray("/status/suggestions").addObject().put("name", "e-t" + number);
    api.apply("suggestions/e", suggestion);
    api.apply(
        "trials/e-t" + number,
        """
        metadata: {labels: {katib.kubeflow.org/experiment: e}}
        spec: {parameterAssignments: [{name: x, value: '0.%d'}]}
        status: {startTime: '%s'}
        """
            .formatted(number, now()));
    api.apply("experiments/e", "status: {trials: " + number + "}");
  }

  void endTrial(int number, String condition) {
    api.apply(
        "trials/e-t" + number,
        """
        status:
          completionTime: '%s'
          conditions: [{type: %s, status: 'True', message: 'no luck'}]
          observation: {metrics: [{name: loss, min: '1', max: '1', latest: '1'}]}
        """
            .formatted(now(), condition));
  }

  void endExperiment() {
    api.apply(
        "experiments/e",
        "status: {conditions: [{type: Succeeded, status: 'True', reason:"
            + " ExperimentMaxTrialsReached, message: Done}]}");
  }

  void pod(int trial, String status) {
    api.apply(
        "pods/p" + trial,
        "{metadata: {labels: {katib.kubeflow.org/experiment: e, katib.kubeflow.org/trial: e-t%d}}, status: %s}"
            .formatted(trial, status));
  }

  /** Polls after long enough that the run lists anew and does all its checks. */
  static Snapshot later(ClusterRun run) throws InterruptedException {
    return run.poll(Duration.ofSeconds(31));
  }

  private Instant now() {
    return Instant.ofEpochMilli(api.clock.millis());
  }
}
