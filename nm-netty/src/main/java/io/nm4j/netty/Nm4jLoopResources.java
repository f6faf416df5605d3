package io.nm4j.netty;

import io.netty.channel.Channel;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.ReflectiveChannelFactory;
import io.netty.channel.socket.DatagramChannel;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.nio.NioDatagramChannel;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.FastThreadLocalThread;
import io.nm4j.NodeConfig;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.NonBlocking;
import reactor.netty.resources.LoopResources;

/**
 * Puts a Reactor Netty server or client on nm4j: pass it to {@code runOn}. Several may share one.
 * Safe for any thread. Whoever creates it closes it. Its threads are daemons, and {@code dispose}
 * does not wait for them.
 */
public final class Nm4jLoopResources implements LoopResources, AutoCloseable {
  private final EventLoopGroup group;
  private final EventLoopGroup colocated;

  private Nm4jLoopResources(NodeConfig config, int threads) {
    group =
        new MultiThreadIoEventLoopGroup(threads, new Threads(), Nm4jIoHandler.newFactory(config));
    colocated = LoopResources.colocate(group);
  }

  /** A loop for each core, with the settings of the system properties and the environment. */
  public static Nm4jLoopResources create() {
    return create(NodeConfig.defaults());
  }

  /** A loop for each core. */
  public static Nm4jLoopResources create(NodeConfig config) {
    return create(config, Runtime.getRuntime().availableProcessors());
  }

  /**
   * So many loops.
   *
   * @throws IllegalArgumentException if that is less than one, or a setting has a bad value
   */
  public static Nm4jLoopResources create(NodeConfig config, int threads) {
    if (threads < 1) {
      throw new IllegalArgumentException("threads is " + threads + ", and must be at least 1");
    }
    return new Nm4jLoopResources(config, threads);
  }

  /** Its loops, which gRPC and plain Netty may use too. The argument makes no difference. */
  @Override
  public EventLoopGroup onServer(boolean useNative) {
    return group;
  }

  /** The same loops. A call that starts on one of them stays there. */
  @Override
  public EventLoopGroup onClient(boolean useNative) {
    return colocated;
  }

  @Override
  public <C extends Channel> C onChannel(Class<C> type, EventLoopGroup group) {
    Class<? extends C> own = onChannelClass(type, group);
    return new ReflectiveChannelFactory<C>(own).newChannel();
  }

  /** Datagrams, which the DNS resolver needs, are ordinary UDP. */
  @Override
  public <C extends Channel> Class<? extends C> onChannelClass(
      Class<C> type, EventLoopGroup group) {
    if (type == SocketChannel.class) {
      return Nm4jSocketChannel.class.asSubclass(type);
    } else if (type == ServerSocketChannel.class) {
      return Nm4jServerSocketChannel.class.asSubclass(type);
    } else if (type == DatagramChannel.class) {
      return NioDatagramChannel.class.asSubclass(type);
    }
    throw new IllegalArgumentException(
        "nm4j has no " + type.getSimpleName() + "; use a host and port");
  }

  @Override
  public boolean daemon() {
    return true;
  }

  @Override
  public boolean isDisposed() {
    return group.isShuttingDown();
  }

  @Override
  public Mono<Void> disposeLater(Duration quietPeriod, Duration timeout) {
    return Mono.create(
        done -> {
          var _ =
              group
                  .shutdownGracefully(
                      quietPeriod.toNanos(), timeout.toNanos(), TimeUnit.NANOSECONDS)
                  .addListener(_ -> done.success());
        });
  }

  /**
   * Closes the channels, and returns when the loops have ended, so that the peers hold what was
   * written. Not from one of the loops. It may be called again.
   */
  @Override
  public void close() {
    var _ =
        group
            .shutdownGracefully(0, DEFAULT_SHUTDOWN_TIMEOUT, TimeUnit.SECONDS)
            .syncUninterruptibly();
  }

  private static final class Threads extends DefaultThreadFactory {
    Threads() {
      super("nm4j-netty", true);
    }

    @Override
    protected Thread newThread(Runnable loop, String name) {
      return new LoopThread(loop, name);
    }
  }

  private static final class LoopThread extends FastThreadLocalThread implements NonBlocking {
    LoopThread(Runnable loop, String name) {
      super(loop, name);
    }
  }
}
