package io.nm4j.benchmarks.worker;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.nm4j.netty.Nm4jSocketChannel;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** Round trips to a Netty echo server. The leader sends each message when the last has returned. */
final class NettyEchoPeer implements BenchmarkPeer, Endpoint {
  private final NettyTransport transport;
  private final String address;
  private final Semaphore finished = new Semaphore(0);
  private final Caller caller = new Caller();
  private @Nullable Channel channel;

  NettyEchoPeer(boolean leads, NettyTransport transport) {
    this.transport = transport;
    address =
        leads
            ? ""
            : NettyTransport.encode(
                new ServerBootstrap()
                    .group(transport.group())
                    .channel(transport.server())
                    .childHandler(new Echo())
                    .bind(transport.toBind())
                    .syncUninterruptibly()
                    .channel()
                    .localAddress());
  }

  @Override
  public String address() {
    return address;
  }

  @Override
  public void connect(String address) {
    if (!address.isEmpty()) {
      channel =
          new Bootstrap()
              .group(transport.group())
              .channel(transport.client())
              .handler(caller)
              .connect(NettyTransport.decode(address))
              .syncUninterruptibly()
              .channel();
      if (channel instanceof Nm4jSocketChannel ours) {
        Nodes.require(ours.gate().orElseThrow(), "shm");
      }
    }
  }

  @Override
  public double runRound(int size, int count) throws InterruptedException {
    Channel out = channel;
    if (out == null) {
      return 0;
    }
    long start = System.nanoTime();
    out.eventLoop().execute(() -> caller.start(out, new byte[size], count));
    finished.acquire();
    return (double) (System.nanoTime() - start) / count;
  }

  private final class Caller extends ChannelInboundHandlerAdapter {
    private byte[] message = {};
    private int left;
    private int missing;

    void start(Channel out, byte[] message, int count) {
      this.message = message;
      left = count;
      send(out);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object answer) {
      missing -= ((ByteBuf) answer).readableBytes();
      ((ByteBuf) answer).release();
      if (missing == 0 && --left == 0) {
        finished.release();
      } else if (missing == 0) {
        send(context.channel());
      }
    }

    private void send(Channel out) {
      missing = message.length;
      var _ = out.writeAndFlush(out.alloc().ioBuffer(message.length).writeBytes(message));
    }
  }

  private static final class Echo extends ChannelInboundHandlerAdapter {
    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      var _ = context.writeAndFlush(message);
    }
  }
}
