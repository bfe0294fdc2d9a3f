package io.katib4j.proto;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.grpc.BindableService;
import io.grpc.InsecureChannelCredentials;
import io.grpc.InsecureServerCredentials;
import io.grpc.LoadBalancerRegistry;
import io.grpc.ManagedChannel;
import io.grpc.NameResolverRegistry;
import io.grpc.Server;
import io.grpc.internal.DnsNameResolverProvider;
import io.grpc.internal.GrpcUtil;
import io.grpc.internal.PickFirstLoadBalancerProvider;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.netty.shaded.io.netty.channel.SingleThreadIoEventLoop;
import io.grpc.netty.shaded.io.netty.channel.nio.NioIoHandler;
import io.grpc.netty.shaded.io.netty.channel.socket.nio.NioServerSocketChannel;
import io.grpc.netty.shaded.io.netty.channel.socket.nio.NioSocketChannel;
import io.grpc.netty.shaded.io.netty.util.internal.logging.InternalLoggerFactory;
import io.grpc.netty.shaded.io.netty.util.internal.logging.JdkLoggerFactory;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.logging.Level;
import java.util.logging.Logger;

/**
 * The threads and settings under one channel or server. Nothing is found through service files and
 * no thread is shared, so it works in any fat jar and leaves nothing behind when closed.
 */
final class Transport implements AutoCloseable {
  private static final int MAX_MESSAGE_BYTES = 256 << 20;

  /** The parent of gRPC's and Netty's loggers. Relocation makes the name ours alone. */
  private static final Logger LIBRARY_LOG = Logger.getLogger(Server.class.getPackageName());

  static {
    // Every failure comes back as an exception, so the libraries' own lines would only repeat it.
    if (LIBRARY_LOG.getLevel() == null) {
      LIBRARY_LOG.setLevel(Level.OFF);
    }
    // Netty would otherwise start SLF4J, which prints a warning when it has no provider.
    InternalLoggerFactory.setDefaultFactory(JdkLoggerFactory.INSTANCE);
    NameResolverRegistry.getDefaultRegistry().register(new DnsNameResolverProvider());
    LoadBalancerRegistry.getDefaultRegistry().register(new PickFirstLoadBalancerProvider());
  }

  private final SingleThreadIoEventLoop loop;
  private final ExecutorService workers;

  Transport(String threadName) {
    ThreadFactory threads =
        task -> {
          Thread thread = new Thread(null, task, threadName, 0, false);
          thread.setDaemon(true);
          return thread;
        };
    // A loop and not a group: closing a group starts a global thread that delays exit by a second.
    loop = new SingleThreadIoEventLoop(null, threads, NioIoHandler.newFactory());
    workers = Executors.newCachedThreadPool(threads);
  }

  ManagedChannel channel(String host, int port) {
    String authority = host.indexOf(':') < 0 ? host : "%5B" + host + "%5D";
    return NettyChannelBuilder.forTarget(
            "dns:///" + authority + ":" + port, InsecureChannelCredentials.create())
        .eventLoopGroup(loop)
        .channelType(NioSocketChannel.class)
        .directExecutor()
        .offloadExecutor(workers)
        // https.proxyHost is meant for the internet, and the DB manager is never there.
        .proxyDetector(GrpcUtil.NOOP_PROXY_DETECTOR)
        .disableRetry()
        .disableServiceConfigLookUp()
        .maxInboundMessageSize(MAX_MESSAGE_BYTES)
        .build();
  }

  Server server(InetSocketAddress address, List<BindableService> services) {
    NettyServerBuilder builder =
        NettyServerBuilder.forAddress(address, InsecureServerCredentials.create())
            .bossEventLoopGroup(loop)
            .workerEventLoopGroup(loop)
            .channelType(NioServerSocketChannel.class)
            .executor(workers)
            .maxInboundMessageSize(MAX_MESSAGE_BYTES);
    services.forEach(builder::addService);
    return builder.build();
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // awaitTermination waits without a listener
  public void close() {
    loop.shutdownGracefully(0, 1, SECONDS);
    workers.shutdownNow();
    try {
      loop.awaitTermination(2, SECONDS);
      workers.awaitTermination(200, MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
