package io.katib4j.compat.support;

import io.katib4j.internal.Trees;
import io.katib4j.proto.DbManagerClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** Katib's own DB manager on a real database, both on loopback and both restartable. */
public final class RealDbManager implements AutoCloseable {
  private static final Path SERVE = Checkout.ROOT.resolve("compat-tests/tools/serve");

  private final String engine;
  private final Path folder = Files.createTempDirectory("katib4j-db-");
  private final int databasePort = Waits.freePort();
  private final int port;
  private final Path program;
  private Command database;
  private Command manager;

  /** Starts both. The engine is {@code mysql} or {@code postgres}. */
  public RealDbManager(String version, String engine) throws Exception {
    this.program = Checkout.tool("db-manager-" + version + "/program");
    // Older releases have a fixed port on every address, which in the rig's namespace is harmless.
    this.port = version.compareTo("v0.16") < 0 ? 6789 : Waits.freePort();
    this.engine = engine;
    startDatabase();
    startManager();
  }

  public int port() {
    return port;
  }

  public String address() {
    return "127.0.0.1:" + port;
  }

  public void startDatabase() throws IOException {
    database = Command.of(SERVE, engine, folder, databasePort).start();
  }

  public void killDatabase() {
    database.close();
  }

  public void startManager() throws IOException {
    manager = Command.of(SERVE, "db-manager", engine, databasePort, address(), program).start();
    try (DbManagerClient client = DbManagerClient.connect("127.0.0.1", port)) {
      Waits.until(() -> client.checkHealth(Duration.ofSeconds(2)));
    }
  }

  public void killManager() {
    manager.close();
  }

  public void sql(String statement) throws Exception {
    Command.of(
            "mariadb",
            "--no-defaults",
            "-h127.0.0.1",
            "-P" + databasePort,
            "-ukatib",
            "-pkatib",
            "-e",
            statement,
            "katib")
        .succeed();
  }

  @Override
  public void close() throws IOException {
    killManager();
    killDatabase();
    Trees.delete(folder);
  }
}
