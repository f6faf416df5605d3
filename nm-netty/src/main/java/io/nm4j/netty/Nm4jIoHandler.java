package io.nm4j.netty;

import io.netty.channel.IoHandle;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerContext;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.IoRegistration;
import io.netty.channel.nio.NioIoHandle;
import io.netty.util.concurrent.ThreadAwareExecutor;
import io.nm4j.NodeConfig;
import io.nm4j.bridge.NodeAccess;
import java.io.IOException;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Makes a Netty event loop drive an nm4j node of its own, with no other thread between the two. The
 * loop opens the node when its first channel is registered, and closes it when it terminates. Netty
 * makes and owns each handler.
 *
 * <p>Such a loop runs {@link Nm4jSocketChannel} and {@link Nm4jServerSocketChannel}, and Netty's
 * NIO channels as well.
 *
 * {@snippet :
 * var group = new io.netty.channel.MultiThreadIoEventLoopGroup(2, Nm4jIoHandler.newFactory());
 * }
 */
public final class Nm4jIoHandler implements IoHandler {
  private final ThreadAwareExecutor executor;
  private final NodeConfig config;
  private volatile @Nullable Thread thread;
  private volatile @Nullable LoopNode node;

  private Nm4jIoHandler(ThreadAwareExecutor executor, NodeConfig config) {
    this.executor = executor;
    this.config = config;
  }

  /** For nodes with the settings of the system properties and the environment. */
  public static IoHandlerFactory newFactory() {
    return newFactory(NodeConfig.defaults());
  }

  /**
   * For nodes with these settings. {@code tcp.port} is not used: a server listens where it binds.
   *
   * @throws IllegalArgumentException if a setting has a bad value
   */
  public static IoHandlerFactory newFactory(NodeConfig config) {
    NodeConfig own = config.with("tcp.port", "0");
    // Reads the environment too, so that a bad value is refused here and not by the first channel.
    var _ = NodeAccess.get().isSet(own, "drivers");
    return executor -> new Nm4jIoHandler(executor, own);
  }

  @Override
  public void initialize() {
    thread = Thread.currentThread();
  }

  @Override
  public int run(IoHandlerContext context) {
    long maxWait = context.canBlock() ? context.delayNanos(System.nanoTime()) : 0;
    // While the flag is set, no wait would last.
    var _ = Thread.interrupted();
    LoopNode open = node;
    if (open == null) {
      LockSupport.parkNanos(this, maxWait);
      return 0;
    }
    int handled = open.run(maxWait);
    if (open.hasFailed()) {
      // Its channels are closed. The next one to register gets a new node.
      destroy();
    }
    return handled;
  }

  @Override
  public void wakeup() {
    if (!executor.isExecutorThread(Thread.currentThread())) {
      LoopNode open = node;
      if (open != null) {
        open.wakeUp();
      } else {
        LockSupport.unpark(thread);
      }
    }
  }

  @Override
  public IoRegistration register(IoHandle handle) throws IOException {
    if (!isCompatible(handle.getClass())) {
      throw new IllegalArgumentException(
          "an nm4j event loop cannot run a " + handle.getClass().getName());
    }
    LoopNode open = node;
    if (open == null) {
      open = new LoopNode(config);
      node = open;
    }
    return handle instanceof NioIoHandle nio
        ? new NioRegistration(open, nio)
        : new Registration(open, handle);
  }

  @Override
  public boolean isCompatible(Class<? extends IoHandle> type) {
    return type == ChannelHandle.class || NioIoHandle.class.isAssignableFrom(type);
  }

  @Override
  public void prepareToDestroy() {
    LoopNode open = node;
    if (open != null) {
      open.closeChannels();
    }
  }

  @Override
  public void destroy() {
    LoopNode open = node;
    node = null;
    if (open != null) {
      open.close();
    }
  }
}
