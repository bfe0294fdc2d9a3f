package io.katib4j.tune.internal.cluster.kube;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.tune.internal.Json;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TemporaryOwnerTest {
  @TempDir Path folder;

  @Test
  void itOwnsObjectsAndExpiresUnlessItIsRenewed() throws IOException {
    try (FakeApi api = new FakeApi(folder)) {
      String job;
      try (TemporaryOwner lease = TemporaryOwner.take(api.connect(), Json.object())) {
        job = "jobs/" + lease.own(Json.object()).at("/metadata/ownerReferences/0/name").asText();
        assertThat(api.get(job).get("spec").toString())
            .contains(
                "\"parallelism\":0",
                "\"activeDeadlineSeconds\":60",
                "\"ttlSecondsAfterFinished\":0");
        api.clock.advance(Duration.ofSeconds(25));
        lease.renew();
        assertThat(api.get(job).at("/spec/activeDeadlineSeconds").asInt()).isEqualTo(85);
      }
      assertThat(api.get(job)).isNull();
    }
  }

  @Test
  void aUserWhoMayNotCreateJobsGoesWithout() throws IOException {
    try (FakeApi api = new FakeApi(folder)) {
      api.refuse((request, body) -> new FakeApi.Refusal(403, "cannot create"));
      try (TemporaryOwner lease = TemporaryOwner.take(api.connect(), Json.object())) {
        assertThat(lease.own(Json.object())).isEmpty();
      }
    }
  }
}
