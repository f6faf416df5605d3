package io.nm4j.netty;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.io.ByteArrayOutputStream;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** One channel, and all that its pipeline has been given. */
final class Recorder extends ChannelInboundHandlerAdapter {
  static final Duration PATIENCE = Duration.ofSeconds(60);

  final List<Throwable> errors = new CopyOnWriteArrayList<>();
  final List<Object> events = new CopyOnWriteArrayList<>();
  final CompletableFuture<Nm4jSocketChannel> active = new CompletableFuture<>();
  private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

  static byte[] random(int seed, int size) {
    byte[] random = new byte[size];
    new SplittableRandom(seed).nextBytes(random);
    return random;
  }

  static void until(BooleanSupplier condition) {
    await().pollInterval(Duration.ofMillis(2)).atMost(PATIENCE).until(condition::getAsBoolean);
  }

  Nm4jSocketChannel channel() {
    return active.orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS).join();
  }

  ChannelFuture write(byte[] message) {
    return channel().writeAndFlush(channel().alloc().buffer().writeBytes(message));
  }

  int received() {
    return bytes.size();
  }

  void expect(byte[] all) {
    until(() -> bytes.size() >= all.length);
    assertThat(Arrays.mismatch(bytes.toByteArray(), all)).as("the first wrong byte").isEqualTo(-1);
  }

  void expectClose() {
    assertThat(channel().closeFuture().awaitUninterruptibly(PATIENCE.toMillis())).isTrue();
  }

  @Override
  public void channelActive(ChannelHandlerContext context) {
    active.complete((Nm4jSocketChannel) context.channel());
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    bytes.writeBytes(ByteBufUtil.getBytes((ByteBuf) message));
    ((ByteBuf) message).release();
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    events.add(event);
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    errors.add(cause);
  }
}
