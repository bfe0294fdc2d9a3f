package io.katib4j.tune.internal.cluster.kube;

import io.fabric8.kubernetes.client.jdkhttp.JdkHttpClientFactory;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.net.Authenticator;
import java.net.CookieHandler;
import java.net.ProxySelector;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandler;
import java.net.http.HttpResponse.PushPromiseHandler;
import java.net.http.WebSocket;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;

/**
 * A JDK client that can be exchanged under fabric8. A new client certificate needs that, as pooled
 * connections and resumed TLS sessions keep the old identity.
 */
final class Transport extends HttpClient {
  private final Supplier<HttpClient> current;

  private Transport(Supplier<HttpClient> current) {
    this.current = current;
  }

  /** Returns a factory whose clients send through {@code current}, whatever fabric8 sets. */
  static JdkHttpClientFactory factory(Supplier<HttpClient> current) {
    return new JdkHttpClientFactory() {
      @Override
      protected HttpClient.Builder createNewHttpClientBuilder() {
        return (HttpClient.Builder)
            Proxy.newProxyInstance(
                Transport.class.getClassLoader(),
                new Class<?>[] {HttpClient.Builder.class},
                (self, method, arguments) ->
                    method.getName().equals("build") ? new Transport(current) : self);
      }
    };
  }

  @Override
  public <T> HttpResponse<T> send(HttpRequest request, BodyHandler<T> body)
      throws IOException, InterruptedException {
    return current.get().send(request, body);
  }

  @Override
  public <T> CompletableFuture<HttpResponse<T>> sendAsync(
      HttpRequest request, BodyHandler<T> body) {
    return current.get().sendAsync(request, body);
  }

  @Override
  public <T> CompletableFuture<HttpResponse<T>> sendAsync(
      HttpRequest request, BodyHandler<T> body, PushPromiseHandler<T> pushes) {
    return current.get().sendAsync(request, body, pushes);
  }

  @Override
  public WebSocket.Builder newWebSocketBuilder() {
    return current.get().newWebSocketBuilder();
  }

  @Override
  public Optional<CookieHandler> cookieHandler() {
    return current.get().cookieHandler();
  }

  @Override
  public Optional<Duration> connectTimeout() {
    return current.get().connectTimeout();
  }

  @Override
  public Redirect followRedirects() {
    return current.get().followRedirects();
  }

  @Override
  public Optional<ProxySelector> proxy() {
    return current.get().proxy();
  }

  @Override
  public SSLContext sslContext() {
    return current.get().sslContext();
  }

  @Override
  public SSLParameters sslParameters() {
    return current.get().sslParameters();
  }

  @Override
  public Optional<Authenticator> authenticator() {
    return current.get().authenticator();
  }

  @Override
  public Version version() {
    return current.get().version();
  }

  @Override
  public Optional<Executor> executor() {
    return current.get().executor();
  }
}
