package io.nm4j.netty;

import io.netty.buffer.ByteBuf;
import io.netty.channel.AbstractChannel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelMetadata;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.ConnectTimeoutException;
import io.netty.channel.EventLoop;
import io.netty.channel.FileRegion;
import io.netty.channel.socket.DefaultSocketChannelConfig;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.SocketChannelConfig;
import io.nm4j.Gate;
import io.nm4j.bridge.SocketWireup;
import io.nm4j.core.log.Log;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.AlreadyConnectedException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ConnectionPendingException;
import java.nio.channels.NotYetConnectedException;
import java.nio.channels.UnsupportedAddressTypeException;
import java.security.Principal;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A socket channel to an {@link Nm4jServerSocketChannel}, over the best driver that both ends have.
 * It runs on a loop of {@link Nm4jIoHandler}, and stays on the first that it is registered with.
 * Threading and the ownership of buffers are as for any Netty channel.
 *
 * <p>Its addresses are those of the TCP connection on which the two ends met. A refusal for a wrong
 * secret or certificate is a {@link java.net.ConnectException}, and a lost peer is a {@link
 * java.net.SocketException}. The cause of each is nm4j's own exception.
 */
public final class Nm4jSocketChannel extends AbstractChannel implements SocketChannel {
  private static final ChannelMetadata METADATA = new ChannelMetadata(false, 16);
  private static final Log UNDELIVERED = Log.warning();

  private final ChannelHandle handle = new ChannelHandle(this);
  private final SocketChannelConfig config = new Config();
  private volatile boolean open = true;
  private volatile boolean connected;
  private volatile boolean outputShutdown;
  private volatile @Nullable InetSocketAddress local;
  private volatile @Nullable InetSocketAddress remote;
  private volatile SocketWireup.@Nullable Opened opened;
  private volatile @Nullable ChannelStreams streams;

  // The rest belongs to the event loop.
  /** Null once an attempt to connect, or the node, has taken it. */
  private java.nio.channels.@Nullable SocketChannel socket;

  private @Nullable Connect connect;
  private @Nullable Handover acceptance;

  /** Makes a channel that is not connected. A bootstrap calls this. */
  public Nm4jSocketChannel() {
    super(null);
  }

  /** Takes over a socket whose caller has greeted the server. */
  Nm4jSocketChannel(Nm4jServerSocketChannel parent, java.nio.channels.SocketChannel accepted) {
    super(parent);
    socket = accepted;
    recordAddresses(accepted);
  }

  /**
   * What carries its bytes, as {@link Gate#driver} says: {@code "shm"}, {@code "ibverbs"}, {@code
   * "tcp"}, or {@code "self"} if both ends are on one event loop. It is {@code "none"} until the
   * server has accepted the channel. Any thread.
   */
  public String driver() {
    return gate().map(Gate::driver).orElse("none");
  }

  /**
   * The gate that it shares with the other channels between its two event loops, once the server
   * has accepted it. Use it for its counters and its unused drivers, and do not close it. Any
   * thread.
   */
  public Optional<Gate> gate() {
    return Optional.ofNullable(opened).map(it -> it.connection().gate());
  }

  /** Whom the peer's certificate names, on any driver; empty without nm4j's TLS. Any thread. */
  public Optional<Principal> principal() {
    return Optional.ofNullable(opened).map(SocketWireup.Opened::principal);
  }

  @Override
  public @Nullable ServerSocketChannel parent() {
    return (ServerSocketChannel) super.parent();
  }

  @Override
  public SocketChannelConfig config() {
    return config;
  }

  @Override
  public ChannelMetadata metadata() {
    return METADATA;
  }

  @Override
  public @Nullable InetSocketAddress localAddress() {
    return local;
  }

  @Override
  public @Nullable InetSocketAddress remoteAddress() {
    return remote;
  }

  @Override
  public boolean isOpen() {
    return open;
  }

  @Override
  public boolean isActive() {
    return open && connected;
  }

  @Override
  public boolean isInputShutdown() {
    return !isActive() || streams().isInputShutdown();
  }

  @Override
  public boolean isOutputShutdown() {
    return !isActive() || outputShutdown;
  }

  @Override
  public boolean isShutdown() {
    return isInputShutdown() && isOutputShutdown();
  }

  @Override
  public ChannelFuture shutdownInput() {
    return shutdownInput(newPromise());
  }

  @Override
  public ChannelFuture shutdownInput(ChannelPromise promise) {
    return whileConnected(
        promise,
        () -> {
          streams().shutdownInput();
          promise.setSuccess();
        });
  }

  @Override
  public ChannelFuture shutdownOutput() {
    return shutdownOutput(newPromise());
  }

  @Override
  public ChannelFuture shutdownOutput(ChannelPromise promise) {
    return whileConnected(promise, () -> ((AbstractUnsafe) unsafe()).shutdownOutput(promise));
  }

  @Override
  public ChannelFuture shutdown() {
    return shutdown(newPromise());
  }

  @Override
  public ChannelFuture shutdown(ChannelPromise promise) {
    return whileConnected(
        promise,
        () -> {
          streams().shutdownInput();
          ((AbstractUnsafe) unsafe()).shutdownOutput(promise);
        });
  }

  @Override
  protected AbstractUnsafe newUnsafe() {
    return new SocketUnsafe();
  }

  @Override
  protected boolean isCompatible(EventLoop loop) {
    return handle.isCompatible(loop);
  }

  @Override
  protected @Nullable SocketAddress localAddress0() {
    return local;
  }

  @Override
  protected @Nullable SocketAddress remoteAddress0() {
    return remote;
  }

  @Override
  protected void doRegister(ChannelPromise promise) {
    handle.register(
        promise,
        () -> {
          if (streams == null) {
            streams = new ChannelStreams(this, handle.node(), ((SocketUnsafe) unsafe())::flush0);
          }
          if (parent() != null && socket != null) {
            accept(socket, promise);
          } else {
            streams().resume();
            promise.setSuccess();
          }
        });
  }

  @Override
  protected void doDeregister() {
    handle.deregister();
  }

  @Override
  protected void doBind(SocketAddress address) throws IOException {
    if (connected || connect != null) {
      throw new AlreadyConnectedException();
    }
    local = (InetSocketAddress) ownSocket().bind(address).getLocalAddress();
  }

  @Override
  protected void doBeginRead() {
    if (streams != null) {
      streams.reader.beginRead();
    }
  }

  @Override
  protected Object filterOutboundMessage(Object message) {
    if (message instanceof ByteBuf || message instanceof FileRegion) {
      return message;
    }
    throw new UnsupportedOperationException(
        "unsupported message type: "
            + message.getClass().getName()
            + " (expected: ByteBuf, FileRegion)");
  }

  @Override
  protected void doWrite(ChannelOutboundBuffer out) throws Exception {
    streams().write(out);
  }

  @Override
  protected void doShutdownOutput() {
    outputShutdown = true;
    streams().shutdownOutput();
  }

  @Override
  protected void doDisconnect() throws IOException {
    doClose();
  }

  @Override
  protected void doClose() throws IOException {
    if (!open) {
      return;
    }
    open = false;
    if (acceptance != null) {
      acceptance.cancel();
    }
    if (connect != null) {
      connect.channelClosed();
    }
    if (streams != null) {
      streams.close(config.getSoLinger() == 0);
    }
    if (!isRegistered()) {
      handle.deregister();
    }
    if (socket != null) {
      socket.close();
    }
  }

  private ChannelStreams streams() {
    return Objects.requireNonNull(streams);
  }

  private java.nio.channels.SocketChannel ownSocket() throws IOException {
    if (socket == null) {
      socket = java.nio.channels.SocketChannel.open();
      socket.setOption(StandardSocketOptions.SO_REUSEADDR, config.isReuseAddress());
    }
    return socket;
  }

  private void recordAddresses(java.nio.channels.SocketChannel of) {
    local = (InetSocketAddress) of.socket().getLocalSocketAddress();
    remote = (InetSocketAddress) of.socket().getRemoteSocketAddress();
  }

  private ChannelFuture whileConnected(ChannelPromise promise, Runnable action) {
    if (!eventLoop().inEventLoop()) {
      eventLoop()
          .execute(
              () -> {
                var _ = whileConnected(promise, action);
              });
    } else if (isActive()) {
      action.run();
    } else {
      promise.setFailure(open ? new NotYetConnectedException() : new ClosedChannelException());
    }
    return promise;
  }

  /**
   * Completes the registration once the caller has been admitted, so no handler sees one that is
   * not. A refusal only closes the channel: for a failed registration, bootstraps log a stack trace
   * with no limit on the rate, and the node has reported the cause already.
   */
  private void accept(java.nio.channels.SocketChannel accepted, ChannelPromise registration) {
    LoopNode node = handle.node();
    if (!node.wireup.mayServeOtherHosts()
        && !accepted.socket().getLocalAddress().isLoopbackAddress()) {
      registration.setFailure(
          new IllegalStateException(
              "the child group's nm4j settings have no secret, so it serves only loopback"));
      return;
    }
    try {
      Greeting.READY.write(accepted);
    } catch (IOException callerGone) {
      handle.close();
      return;
    }
    socket = null;
    acceptance =
        new Handover(
            node,
            node.wireup.accept(accepted),
            connection -> {
              start(connection);
              connected = true;
              registration.setSuccess();
            },
            _ -> handle.close());
  }

  private void start(SocketWireup.Opened connection) {
    opened = connection;
    streams().start(connection.connection());
  }

  private final class Config extends DefaultSocketChannelConfig {
    Config() {
      super(Nm4jSocketChannel.this, new SocketOptions());
    }

    @Override
    protected void autoReadCleared() {
      ChannelStreams registered = streams;
      if (registered != null && eventLoop().inEventLoop()) {
        registered.reader.autoReadCleared();
      } else if (registered != null) {
        eventLoop().execute(registered.reader::autoReadCleared);
      }
    }
  }

  private final class SocketUnsafe extends AbstractUnsafe {
    @Override
    public void connect(SocketAddress to, @Nullable SocketAddress from, ChannelPromise promise) {
      if (promise.isDone() || !ensureOpen(promise)) {
        return;
      }
      if (connected || connect != null) {
        promise.tryFailure(
            connected ? new AlreadyConnectedException() : new ConnectionPendingException());
        return;
      }
      try {
        if (!(to instanceof InetSocketAddress address)) {
          throw new UnsupportedAddressTypeException();
        }
        if (from != null) {
          doBind(from);
        }
        connect = new Connect(address, ownSocket(), promise);
        socket = null;
      } catch (IOException | RuntimeException e) {
        failConnect(promise, e, to);
      }
    }

    @Override
    protected void flush0() {
      super.flush0();
    }

    void failConnect(ChannelPromise promise, Throwable cause, SocketAddress to) {
      promise.tryFailure(annotateConnectException(SocketExceptions.ofConnect(cause), to));
      handle.close();
    }
  }

  /** Completes the promise of one {@code connect}. */
  private final class Connect implements ConnectAttempt.Listener {
    private final InetSocketAddress to;
    private final java.nio.channels.SocketChannel own;
    private final ChannelPromise promise;
    private final ConnectAttempt attempt;

    Connect(InetSocketAddress to, java.nio.channels.SocketChannel own, ChannelPromise promise)
        throws IOException {
      this.to = to;
      this.own = own;
      this.promise = promise;
      attempt = new ConnectAttempt(handle.node(), own, to, this);
      int millis = config.getConnectTimeoutMillis();
      Future<?> deadline =
          millis == 0
              ? null
              : eventLoop().schedule(() -> timedOut(millis), millis, TimeUnit.MILLISECONDS);
      var _ =
          promise.addListener(
              _ -> {
                if (deadline != null) {
                  deadline.cancel(false);
                }
                if (promise.isCancelled()) {
                  handle.close();
                }
              });
    }

    @Override
    public void socketConnected() {
      recordAddresses(own);
    }

    @Override
    public void queued() {
      activate();
    }

    @Override
    public void opened(SocketWireup.Opened connection) {
      start(connection);
      activate();
    }

    @Override
    public void failed(Throwable cause) {
      streams().writer.dropEarlyBytes();
      if (!connected) {
        ((SocketUnsafe) unsafe()).failConnect(promise, cause, to);
      } else if (open) {
        pipeline().fireExceptionCaught(SocketExceptions.ofConnect(cause));
        handle.close();
      } else {
        UNDELIVERED.log("what a closed channel wrote never reached {}: {}", to, cause.getMessage());
      }
    }

    void channelClosed() {
      promise.tryFailure(new ClosedChannelException());
      if (!streams().writer.holdsEarlyBytes()) {
        attempt.cancel();
      }
    }

    private void timedOut(int millis) {
      if (!connected) {
        promise.tryFailure(
            new ConnectTimeoutException("connection timed out after " + millis + " ms: " + to));
        handle.close();
      }
    }

    private void activate() {
      if (open && !connected) {
        connected = true;
        boolean wanted = promise.trySuccess();
        pipeline().fireChannelActive();
        if (!wanted) {
          handle.close();
        }
      }
    }
  }
}
