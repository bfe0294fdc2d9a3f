package io.katib4j.tune.internal.cluster.kube;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.ExecWatch;
import io.katib4j.internal.Log;
import io.katib4j.internal.channel.HostServer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.List;

/**
 * A port on loopback, each of whose connections is the input and output of a command in a pod. It
 * does a port-forward's work with only the right to exec.
 */
public final class Tunnel implements AutoCloseable {
  private final HostServer server;
  private final Kube kube;
  private final String pod;
  private final List<String> command;
  private volatile String problem = "";

  /** Starts to listen. A connection lasts until its client or its command ends it. */
  public Tunnel(Kube kube, String pod, List<String> command) throws IOException {

    this.kube = kube;
    this.pod = pod;
    this.command = command;
    this.server = new HostServer(new InetSocketAddress(host(), 0), this::serve);
  }

  public String host() {
    return InetAddress.getLoopbackAddress().getHostAddress();
  }

  public int port() {
    return server.port();
  }

  /** Returns why a command last failed or was refused, or nothing. */
  public String problem() {
    return problem;
  }

  @Override
  public void close() {
    server.close();
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The socket's reader learns of the end.
  private void serve(Socket socket) {
    ByteArrayOutputStream errors = new ByteArrayOutputStream();
    try (ExecWatch watch =
        kube.pod(pod)
            .redirectingInput()
            .writingOutput(socket.getOutputStream())
            .writingError(errors)
            .exec(command.toArray(String[]::new))) {

      watch
          .exitCode()
          .whenComplete(
              (status, failure) -> {
                if (status != null && status != 0) {
                  problem =
                      errors.size() > 0 ? errors.toString(UTF_8).strip() : "exit code " + status;
                } else if (failure != null) {
                  problem = String.valueOf(failure.getMessage());
                }
                HostServer.drop(socket);
              });
      InputStream in = socket.getInputStream();
      byte[] buffer = new byte[4096];
      for (int count = in.read(buffer); count >= 0; count = in.read(buffer)) {
        watch.getInput().write(buffer, 0, count);
        watch.getInput().flush();
      }
    } catch (KubernetesClientException e) {
      problem = String.valueOf(kube.failure("exec in", Kind.POD, e).getMessage());
    } catch (IOException e) {
      Log.info("A connection through the pod " + pod + " has ended: " + e);
    }
  }
}
