package io.katib4j.tune.internal.cluster.kube;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNullElse;

import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;
import org.jspecify.annotations.Nullable;

/**
 * A proxy on loopback that leads to one server, whatever is asked of it, and passes TLS through
 * unopened. It does what the JDK's client cannot: dial one host under the name of another, and use
 * a SOCKS proxy, an https one, or one with a password.
 */
final class Detour implements AutoCloseable {
  /** Less than the client's, so that the cause is known by the time that gives up. */
  private static final int TIMEOUT_MILLIS = 10_000;

  private static final int MAX_SOCKETS = 1_024;

  private final URI server;
  private final @Nullable URI proxy;
  private final ServerSocket door = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
  private final Set<Socket> open = ConcurrentHashMap.newKeySet();
  private volatile String trouble = "";

  Detour(URI server, @Nullable URI proxy) throws IOException {
    this.server = server;
    this.proxy = proxy;
    Session.daemon(this::accept);
  }

  InetSocketAddress address() {
    return new InetSocketAddress(door.getInetAddress(), door.getLocalPort());
  }

  /** Returns why the last connection could not be made, or "". */
  String trouble() {
    return trouble;
  }

  @Override
  public void close() {
    end(door);
    open.forEach(Detour::end);
  }

  private void accept() {
    try (door) {
      while (true) {
        Socket near = door.accept();
        if (open.size() < MAX_SOCKETS) {
          open.add(near);
          Session.daemon(() -> serve(near));
        } else {
          end(near);
        }
      }
    } catch (IOException e) {
      trouble = e.toString();
    }
  }

  private void serve(Socket near) {
    try (near) {
      near.setSoTimeout(TIMEOUT_MILLIS);
      String request = head(near);
      try (Socket far = dial()) {
        if (request.startsWith("CONNECT ")) {
          write(near, "HTTP/1.1 200 OK\r\n\r\n");
        } else {
          write(far, request);
        }
        Session.daemon(() -> pump(far, near));
        pump(near, far);
      } catch (IOException e) {
        trouble = e.toString();
        if (request.startsWith("CONNECT ")) {
          write(near, "HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\n\r\n");
        }
      }
    } catch (IOException e) {
      // The client has gone, and reports that itself.
    } finally {
      open.remove(near);
    }
  }

  private Socket dial() throws IOException {
    URI next = requireNonNullElse(proxy, server);
    InetSocketAddress first = new InetSocketAddress(next.getHost(), Route.port(next));
    boolean socks = next.getScheme().startsWith("socks");
    // A SOCKS proxy looks the name up itself.
    InetSocketAddress goal =
        InetSocketAddress.createUnresolved(
            server.getHost().replaceAll("[\\[\\]]", ""), Route.port(server));
    Socket socket = new Socket(socks ? new Proxy(Proxy.Type.SOCKS, first) : Proxy.NO_PROXY);
    try {
      socket.connect(socks ? goal : first, TIMEOUT_MILLIS);
      socket.setSoTimeout(TIMEOUT_MILLIS);
      Socket ready = proxy == null || socks ? socket : through(proxy, socket);
      trouble = "";
      return ready;
    } catch (IOException e) {
      end(socket);
      throw e;
    }
  }

  private Socket through(URI http, Socket plain) throws IOException {
    Socket socket = plain;
    if (http.getScheme().equals("https")) {
      SSLSocket secure =
          (SSLSocket)
              ((SSLSocketFactory) SSLSocketFactory.getDefault())
                  .createSocket(plain, http.getHost(), Route.port(http), true);
      SSLParameters parameters = secure.getSSLParameters();
      parameters.setEndpointIdentificationAlgorithm("HTTPS");
      secure.setSSLParameters(parameters);
      socket = secure;
    }
    String goal = server.getHost() + ":" + Route.port(server);
    String password =
        http.getUserInfo() == null
            ? ""
            : "Proxy-Authorization: " + Credentials.basic(http.getUserInfo()) + "\r\n";
    write(socket, "CONNECT " + goal + " HTTP/1.1\r\nHost: " + goal + "\r\n" + password + "\r\n");
    String status = head(socket).lines().findFirst().orElse("");
    if (!status.matches("HTTP/\\S+ 200.*")) {
      throw new IOException("the proxy answered " + status);
    }
    return socket;
  }

  private static String head(Socket socket) throws IOException {
    StringBuilder head = new StringBuilder();
    while (head.indexOf("\r\n\r\n", head.length() - 4) < 0) {
      int next = socket.getInputStream().read();
      if (next < 0 || head.length() > 65_536) {
        throw new IOException("the answer is not HTTP");
      }
      head.append((char) next);
    }
    return head.toString();
  }

  private static void write(Socket socket, String text) throws IOException {
    socket.getOutputStream().write(text.getBytes(ISO_8859_1));
  }

  private static void pump(Socket from, Socket to) {
    try (from;
        to) {
      from.setSoTimeout(0);
      to.setTcpNoDelay(true);
      from.getInputStream().transferTo(to.getOutputStream());
    } catch (IOException e) {
      // One end has gone, and the other sees its socket close.
    }
  }

  private static void end(Closeable socket) {
    try {
      socket.close();
    } catch (IOException e) {
      // Nothing more can be done with it.
    }
  }
}
