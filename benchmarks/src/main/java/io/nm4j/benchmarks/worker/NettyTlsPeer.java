package io.nm4j.benchmarks.worker;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.concurrent.Semaphore;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;
import reactor.netty.Connection;
import reactor.netty.tcp.TcpClient;
import reactor.netty.tcp.TcpServer;

/**
 * A stream through Netty's {@code SslHandler} with the JDK's provider. The leader writes on its
 * event loop, and flushes only when the channel is full, so small messages share a record.
 */
final class NettyTlsPeer implements BenchmarkPeer, Endpoint {
  private static final String LOOPBACK = "127.0.0.1";

  private final boolean leads;
  private final KeyManagerFactory keys;
  private final TrustManagerFactory trust;
  private final String address;
  private final Semaphore answers = new Semaphore(0);
  private final Writer writer = new Writer();
  private @Nullable Channel channel;

  /** Uses the key store that nm4j's settings name. */
  NettyTlsPeer(boolean leads) throws IOException {
    this.leads = leads;
    char[] password = System.getProperty("nm4j.tls.password", "").toCharArray();
    try {
      KeyStore store =
          KeyStore.getInstance(
              Path.of(System.getProperty("nm4j.tls.keystore", "")).toFile(), password);
      keys = KeyManagerFactory.getInstance("PKIX");
      keys.init(store, password);
      trust = TrustManagerFactory.getInstance("PKIX");
      trust.init(store);
    } catch (GeneralSecurityException e) {
      throw new IOException(e);
    }
    address = leads ? "" : serve();
  }

  @Override
  public String address() {
    return address;
  }

  @Override
  public void connect(String address) throws IOException {
    if (leads) {
      var context =
          SslContextBuilder.forClient().sslProvider(SslProvider.JDK).trustManager(trust).build();
      Connection connection =
          TcpClient.newConnection()
              .host(LOOPBACK)
              .port(Integer.parseInt(address))
              .secure(spec -> spec.sslContext(context))
              .connectNow();
      channel = connection.addHandlerLast(writer).channel();
      channel.config().setAutoRead(true);
    }
  }

  @Override
  public double runRound(int size, int count) throws InterruptedException {
    Channel out = channel;
    if (out == null) {
      return 0;
    }
    ByteBuf message =
        Unpooled.unreleasableBuffer(Unpooled.wrappedBuffer(ByteBuffer.allocateDirect(size)));
    long start = System.nanoTime();
    out.eventLoop().execute(() -> writer.start(out, message, count));
    answers.acquire();
    return (double) (System.nanoTime() - start) / count;
  }

  private String serve() throws IOException {
    var context = SslContextBuilder.forServer(keys).sslProvider(SslProvider.JDK).build();
    return Integer.toString(
        TcpServer.create()
            .host(LOOPBACK)
            .secure(spec -> spec.sslContext(context))
            .doOnConnection(
                connection ->
                    connection.addHandlerLast(new Reader()).channel().config().setAutoRead(true))
            .bindNow()
            .port());
  }

  private final class Writer extends ChannelInboundHandlerAdapter {
    private ByteBuf message = Unpooled.EMPTY_BUFFER;
    private int left;

    void start(Channel out, ByteBuf message, int count) {
      var _ = out.writeAndFlush(Unpooled.copyLong((long) count * message.readableBytes()));
      this.message = message;
      left = count;
      write(out);
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
      if (context.channel().isWritable()) {
        context.executor().execute(() -> write(context.channel()));
      }
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object answer) {
      ((ByteBuf) answer).release();
      answers.release();
    }

    private void write(Channel out) {
      for (; left > 0 && out.isWritable(); left--) {
        var _ = out.write(message.duplicate(), out.voidPromise());
      }
      out.flush();
    }
  }

  /** A round starts with its length, in a record of its own, and is answered with one byte. */
  private static final class Reader extends ChannelInboundHandlerAdapter {
    private long left;

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      ByteBuf bytes = (ByteBuf) message;
      left = left == 0 ? bytes.readLong() : left;
      left -= bytes.readableBytes();
      bytes.release();
      if (left == 0) {
        var _ = context.writeAndFlush(Unpooled.copyBoolean(true));
      }
    }
  }
}
