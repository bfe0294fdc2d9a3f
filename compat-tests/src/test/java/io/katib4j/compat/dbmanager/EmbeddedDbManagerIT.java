package io.katib4j.compat.dbmanager;

import io.katib4j.proto.EmbeddedDbManager;
import java.io.IOException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;

class EmbeddedDbManagerIT extends DbManagerContract {
  private EmbeddedDbManager server;

  @BeforeAll
  void start() throws IOException {
    server = EmbeddedDbManager.start();
  }

  @AfterAll
  void stop() {
    server.close();
  }

  @Override
  int port() {
    return server.port();
  }
}
