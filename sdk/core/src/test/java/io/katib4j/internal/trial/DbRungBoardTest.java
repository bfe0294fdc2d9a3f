package io.katib4j.internal.trial;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.internal.Address;
import io.katib4j.proto.EmbeddedDbManager;
import io.katib4j.proto.ObservationStore;
import org.junit.jupiter.api.Test;

class DbRungBoardTest {
  @Test
  void trialsSeeEachOtherAndGoOnAloneWhenTheDbManagerIsGone() throws Exception {
    EmbeddedDbManager server = EmbeddedDbManager.start(0, ObservationStore.inMemory());
    Address address = Address.parse(server.address());
    try (DbRungBoard first = new DbRungBoard("key", "a", address);
        DbRungBoard second = new DbRungBoard("key", "b", address);
        DbRungBoard stranger = new DbRungBoard("other", "c", address)) {
      try (server) {
        assertThat(first.exchange(1, -1e-7)).isEmpty();
        assertThat(stranger.exchange(1, 5)).isEmpty();
        assertThat(second.exchange(1, 2)).containsExactly(-1e-7);
        assertThat(second.exchange(3, 2)).isEmpty();
      }
      assertThat(first.exchange(3, 9)).isEmpty();
    }
  }
}
