package io.katib4j.internal.workers;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.katib4j.internal.Threads;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;

/** A connection between rank 0 and another worker. One that falls silent counts as lost. */
final class Link {
  static final int CONNECT_MILLIS = 5_000;

  private static final long PING_NANOS = SECONDS.toNanos(5);

  /** Longer than any pause of a garbage collector. */
  private static final int SILENCE_MILLIS = 120_000;

  private static final int MOST_CHARACTERS = 20_000;

  enum Kind {
    PING,
    /** A worker's token, rank, address and failures. */
    HELLO,
    /** The attempt's number. One message for each peer goes before it. */
    START,
    PEER,
    /** Rank 0's next answer to shouldStop. */
    ANSWER,
    /** The sender's objective has ended, with the failure if it has one. */
    FINISHED,
    /** The rank of a worker whose objective has ended, which rank 0 passes on. */
    RETURNED,
    /** The trial has ended, with the failure if it has one. */
    VERDICT
  }

  private final Socket socket;
  private final DataInputStream in;
  private final DataOutputStream out;

  Link(Socket socket) throws IOException {
    this.socket = socket;
    socket.setTcpNoDelay(true);
    socket.setSoTimeout(CONNECT_MILLIS);
    this.in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
    this.out = new DataOutputStream(new BufferedOutputStream(socket.getOutputStream()));
  }

  static ServerSocket listen(String host) throws IOException {
    return new ServerSocket(0, 1_024, InetAddress.getByName(host));
  }

  static String address(ServerSocket server) {
    String host = server.getInetAddress().getHostAddress();
    return (host.contains(":") ? "[" + host + "]" : host) + ":" + server.getLocalPort();
  }

  void keepAlive() throws IOException {
    socket.setSoTimeout(SILENCE_MILLIS);
    Threads.daemon(
        "katib4j-workers-ping",
        () -> {
          while (!socket.isClosed()) {
            send(Kind.PING, "");
            LockSupport.parkNanos(PING_NANOS);
          }
        });
  }

  /** A failure is left to the reader, which may still have the other side's last words to read. */
  synchronized void send(Kind kind, String text) {
    try {
      out.writeUTF(kind.name());
      out.writeUTF(text.substring(0, Math.min(text.length(), MOST_CHARACTERS)));
      out.flush();
    } catch (IOException e) {
      // See above.
    }
  }

  Message read() throws IOException {
    while (true) {
      String kind = in.readUTF();
      Message message =
          new Message(
              Arrays.stream(Kind.values())
                  .filter(each -> each.name().equals(kind))
                  .findFirst()
                  .orElseThrow(() -> new IOException("the other side is no worker")),
              in.readUTF());
      if (message.kind != Kind.PING) {
        return message;
      }
    }
  }

  void close() {
    try {
      socket.close();
    } catch (IOException e) {
      // It is of no more use either way.
    }
  }

  static final class Message {
    final Kind kind;
    final String text;

    Message(Kind kind, String text) {
      this.kind = kind;
      this.text = text;
    }
  }
}
