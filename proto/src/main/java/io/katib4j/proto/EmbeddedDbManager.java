package io.katib4j.proto;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.grpc.Server;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/**
 * A DB manager inside this JVM, listening on 127.0.0.1. It accepts and refuses what Katib's does on
 * MySQL, with the same status codes.
 */
public final class EmbeddedDbManager implements AutoCloseable {
  private static final String HOST = "127.0.0.1";

  private final Transport transport;
  private final Server server;
  private final int port;

  private EmbeddedDbManager(Transport transport, Server server) {
    this.transport = transport;
    this.server = server;
    this.port = server.getPort();
  }

  /** Starts a server on a free port, with an empty in-memory store. */
  public static EmbeddedDbManager start() throws IOException {
    return start(0, ObservationStore.inMemory());
  }

  /** Starts a server on {@code port}, or on a free one if it is 0. */
  public static EmbeddedDbManager start(int port, ObservationStore store) throws IOException {
    Transport transport = new Transport("katib4j-db-manager");
    try {
      Server server =
          transport.server(
              new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), port),
              DbManagerService.over(store));
      return new EmbeddedDbManager(transport, server.start());
    } catch (IOException | RuntimeException e) {
      transport.close();
      throw e;
    }
  }

  /** Returns the port it listens on. */
  public int port() {
    return port;
  }

  /** Returns {@code host:port}, as a reporter takes it. */
  public String address() {
    return HOST + ":" + port;
  }

  /** Stops at once, failing calls in flight, and ends the server's threads. */
  @Override
  public void close() {
    server.shutdownNow();
    try {
      server.awaitTermination(2, SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    transport.close();
  }
}
