package io.katib4j.internal.channel;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.katib4j.internal.Log;
import io.katib4j.internal.Threads;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;

/** Serves a host's calls to trials in other JVMs, with a thread for each of their connections. */
public final class HostServer implements AutoCloseable {
  private static final int MOST_CONNECTIONS = 2_000;

  /**
   * A trial that has been silent for so long connects again, and one that has vanished frees its
   * thread.
   */
  private static final int IDLE_MILLIS = 600_000;

  private final ServerSocket door;
  private final Service service;
  private final Set<Socket> open = ConcurrentHashMap.newKeySet();

  /** Starts to listen. */
  public HostServer(InetSocketAddress address, Service service) throws IOException {
    this.door = new ServerSocket(address.getPort(), MOST_CONNECTIONS, address.getAddress());
    this.service = service;
    Threads.daemon("katib4j-host", this::accept);
  }

  public int port() {
    return door.getLocalPort();
  }

  @Override
  public void close() {
    drop(door);
    open.forEach(HostServer::drop);
  }

  private void accept() {
    while (!door.isClosed()) {
      try {
        Socket socket = door.accept();
        open.add(socket);
        if (open.size() > MOST_CONNECTIONS || door.isClosed()) {
          open.remove(socket);
          drop(socket);
        } else {
          Threads.daemon("katib4j-host", () -> serve(socket));
        }
      } catch (IOException | OutOfMemoryError e) {
        // It has been closed, or is out of files or threads for now. Trials try again.
        LockSupport.parkNanos(door.isClosed() ? 0 : MILLISECONDS.toNanos(100));
      }
    }
  }

  private void serve(Socket socket) {
    try (socket) {
      socket.setSoTimeout(IDLE_MILLIS);
      socket.setTcpNoDelay(true);
      service.serve(socket);
    } catch (IOException e) {
      // The trial has ended, or connects again.
    } finally {
      open.remove(socket);
    }
  }

  /** Closes a socket that is of no more use. */
  public static void drop(Closeable socket) {
    try {
      socket.close();
    } catch (IOException e) {
      Log.info("Cannot close a socket: " + e);
    }
  }

  /** Answers the calls on one connection. */
  public interface Service {
    void serve(Socket socket) throws IOException;
  }
}
