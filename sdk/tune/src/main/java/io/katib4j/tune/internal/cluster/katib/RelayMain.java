package io.katib4j.tune.internal.cluster.katib;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;

/**
 * Joins standard input and output to a TCP connection, in a pod. Its class file travels alone, so
 * it must use nothing but the JDK, and have no nested class.
 */
public final class RelayMain implements Runnable {
  private static final int CONNECT_MILLIS = 8_000;
  private final Socket socket;

  private RelayMain(Socket socket) {
    this.socket = socket;
  }

  /** The arguments are a host and a port. With none it only waits, which keeps its pod running. */
  public static void main(String[] args) throws InterruptedException {
    if (args.length == 0) {
      Thread.sleep(Long.MAX_VALUE);
    }
    try (Socket socket = new Socket()) {
      socket.setTcpNoDelay(true);
      socket.connect(new InetSocketAddress(args[0], Integer.parseInt(args[1])), CONNECT_MILLIS);
      new Thread(new RelayMain(socket)).start();
      socket.getInputStream().transferTo(new FileOutputStream(FileDescriptor.out));
      System.exit(0);
    } catch (IOException e) {
      System.err.println(e);
      System.exit(1);
    }
  }

  @Override
  public void run() {
    try {
      System.in.transferTo(socket.getOutputStream());
    } catch (IOException e) {
      System.err.println(e);
    }
    System.exit(0);
  }
}
