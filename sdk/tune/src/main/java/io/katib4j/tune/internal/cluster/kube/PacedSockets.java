package io.katib4j.tune.internal.cluster.kube;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.WebSocket;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Makes each send on a WebSocket wait for the one before. The JDK's client refuses a second while
 * one is pending, and fabric8 neither waits nor retries, which breaks uploads and port-forwards.
 */
final class PacedSockets {
  private static final long STALL_NANOS = TimeUnit.MINUTES.toNanos(2);

  /** What lies between a factory and a socket, with subtypes first. */
  private static final List<Class<?>> WRAPPED =
      List.of(
          HttpClient.Builder.class,
          HttpClient.DerivedClientBuilder.class,
          HttpClient.class,
          WebSocket.Builder.class,
          WebSocket.Listener.class,
          WebSocket.class);

  private PacedSockets() {}

  static HttpClient.Factory factory(HttpClient.Factory plain) {
    return proxy(HttpClient.Factory.class, plain);
  }

  private static <T> T proxy(Class<T> type, Object target) {
    InvocationHandler handler =
        (self, method, arguments) -> {
          if (target instanceof WebSocket socket && method.getName().equals("send")) {
            return send(socket, (ByteBuffer) arguments[0]);
          }
          try {
            Object result =
                method.invoke(
                    target,
                    arguments == null
                        ? null
                        : Arrays.stream(arguments).map(PacedSockets::wrap).toArray());
            return method.getName().equals("buildAsync")
                ? ((CompletableFuture<?>) result).thenApply(PacedSockets::wrap)
                : wrap(result);
          } catch (InvocationTargetException e) {
            throw requireNonNullElse(e.getCause(), e);
          }
        };
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
  }

  private static @Nullable Object wrap(@Nullable Object value) {
    for (Class<?> type : WRAPPED) {
      if (value != null && type.isInstance(value)) {
        return proxy(type, value);
      }
    }
    return value;
  }

  private static boolean send(WebSocket socket, ByteBuffer message) {
    long start = System.nanoTime();
    while (socket.queueSize() > 0) {
      if (System.nanoTime() - start > STALL_NANOS || Thread.currentThread().isInterrupted()) {
        return false;
      }
      LockSupport.parkNanos(100_000);
    }
    return socket.send(message);
  }
}
