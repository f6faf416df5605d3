package io.nm4j.netty;

import io.netty.channel.AbstractServerChannel;
import io.netty.channel.ChannelException;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.channel.socket.DefaultServerSocketChannelConfig;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.ServerSocketChannelConfig;
import io.nm4j.core.log.Log;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Listens on a TCP port, and makes an {@link Nm4jSocketChannel} for each caller. Each child has
 * proved nm4j's secret or certificate before its handlers are added, and its bytes pass through no
 * thread but its own event loop. Both groups of the bootstrap must be of {@link Nm4jIoHandler}.
 * Threading is as for any Netty channel.
 *
 * <p>Other hosts may call only if the settings have a secret, require client certificates, or say
 * {@code insecure=true}. Otherwise binding off loopback fails, except that the wildcard address
 * with port 0 binds to loopback.
 */
public final class Nm4jServerSocketChannel extends AbstractServerChannel
    implements ServerSocketChannel {
  private static final Log ONLY_LOOPBACK = Log.warning();
  private static final String REMEDY =
      "set nm4j's secret, or set insecure=true to admit whoever reaches the port";

  private final ChannelHandle handle = new ChannelHandle(this);
  private final java.nio.channels.ServerSocketChannel listener;
  private final ServerSocketChannelConfig config;

  // The rest belongs to the event loop.
  private @Nullable Backlog backlog;
  private boolean readPending;

  /**
   * Makes a channel that is not bound. A bootstrap calls this.
   *
   * @throws ChannelException if the system refuses a socket
   */
  public Nm4jServerSocketChannel() {
    try {
      listener = java.nio.channels.ServerSocketChannel.open();
    } catch (IOException e) {
      throw new ChannelException("cannot open a server socket", e);
    }
    config = new Config();
  }

  @Override
  public ServerSocketChannelConfig config() {
    return config;
  }

  @Override
  public @Nullable InetSocketAddress localAddress() {
    return (InetSocketAddress) super.localAddress();
  }

  @Override
  public @Nullable InetSocketAddress remoteAddress() {
    return null;
  }

  @Override
  public boolean isOpen() {
    return listener.isOpen();
  }

  @Override
  public boolean isActive() {
    return isOpen() && listener.socket().isBound();
  }

  @Override
  protected boolean isCompatible(EventLoop loop) {
    return handle.isCompatible(loop);
  }

  @Override
  protected @Nullable SocketAddress localAddress0() {
    return listener.socket().getLocalSocketAddress();
  }

  @Override
  protected void doRegister(ChannelPromise promise) {
    handle.register(promise, promise::setSuccess);
  }

  @Override
  protected void doDeregister() {
    readPending = false;
    handle.deregister();
  }

  @Override
  protected void doBind(SocketAddress address) throws IOException {
    listener.bind(permitted(address), config.getBacklog());
    backlog = new Backlog(handle.node(), this, listener, this::offerCallers);
  }

  @Override
  protected void doBeginRead() {
    readPending = true;
    if (backlog != null) {
      backlog.offerLater();
    }
  }

  @Override
  protected void doClose() throws IOException {
    listener.close();
    if (backlog != null) {
      backlog.close();
    }
  }

  private SocketAddress permitted(SocketAddress wanted) throws BindException {
    if (!(wanted instanceof InetSocketAddress address)
        || address.isUnresolved()
        || address.getAddress().isLoopbackAddress()
        || handle.node().wireup.mayServeOtherHosts()) {
      return wanted;
    }
    if (address.getPort() != 0 || !address.getAddress().isAnyLocalAddress()) {
      throw new BindException(
          address + " is not loopback, and callers would prove nothing; " + REMEDY);
    }
    ONLY_LOOPBACK.log("binding to loopback in place of {}; for other hosts, {}", address, REMEDY);
    return new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
  }

  /** Passes waiting callers to the pipeline, and returns whether it will take more. */
  private boolean offerCallers(Queue<java.nio.channels.SocketChannel> callers) {
    if (readPending && !callers.isEmpty()) {
      do {
        readPending = false;
        pipeline().fireChannelRead(new Nm4jSocketChannel(this, callers.remove()));
      } while (!callers.isEmpty() && config.isAutoRead());
      pipeline().fireChannelReadComplete();
      readPending |= config.isAutoRead();
    }
    return readPending || (config.isAutoRead() && isRegistered());
  }

  private final class Config extends DefaultServerSocketChannelConfig {
    Config() {
      super(Nm4jServerSocketChannel.this, listener.socket());
    }

    @Override
    protected void autoReadCleared() {
      if (isRegistered() && !eventLoop().inEventLoop()) {
        eventLoop().execute(this::autoReadCleared);
      } else if (!isAutoRead()) {
        readPending = false;
      }
    }
  }
}
