package io.nm4j.integration.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.CallOptions;
import io.grpc.MethodDescriptor;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.nm4j.netty.Nm4jIoHandler;
import io.nm4j.netty.Nm4jServerSocketChannel;
import io.nm4j.netty.Nm4jSocketChannel;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("guest")
class SoftRoceGrpcTest {
  private static final int LARGEST_PACKET = 4096;
  private static final MethodDescriptor<byte[], byte[]> ECHO =
      MethodDescriptor.newBuilder(new Bytes(), new Bytes())
          .setType(MethodDescriptor.MethodType.UNARY)
          .setFullMethodName("test/echo")
          .build();

  @Test
  void aCallCrossesBothDevices() throws Exception {
    EventLoopGroup servers = group("rxe0");
    EventLoopGroup clients = group("rxe1");
    var server =
        NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
            .channelType(Nm4jServerSocketChannel.class)
            .bossEventLoopGroup(servers)
            .workerEventLoopGroup(servers)
            .addService(
                ServerServiceDefinition.builder("test")
                    .addMethod(
                        ECHO,
                        ServerCalls.asyncUnaryCall(
                            (request, answer) -> {
                              answer.onNext(request);
                              answer.onCompleted();
                            }))
                    .build())
            .build()
            .start();
    var channel =
        NettyChannelBuilder.forAddress(server.getListenSockets().getFirst())
            .channelType(Nm4jSocketChannel.class, InetSocketAddress.class)
            .eventLoopGroup(clients)
            .withOption(ChannelOption.CONNECT_TIMEOUT_MILLIS, 120_000)
            .usePlaintext()
            .build();
    try {
      byte[] request = new byte[1 << 20];
      new SplittableRandom(1).nextBytes(request);
      long atServer = packetsReceived("rxe0");
      long atClient = packetsReceived("rxe1");
      assertThat(
              ClientCalls.blockingUnaryCall(
                  channel,
                  ECHO,
                  CallOptions.DEFAULT.withDeadlineAfter(3, TimeUnit.MINUTES),
                  request))
          .isEqualTo(request);
      assertThat(packetsReceived("rxe0") - atServer).isGreaterThan(request.length / LARGEST_PACKET);
      assertThat(packetsReceived("rxe1") - atClient).isGreaterThan(request.length / LARGEST_PACKET);
    } finally {
      channel.shutdownNow().awaitTermination(1, TimeUnit.MINUTES);
      server.shutdownNow().awaitTermination(1, TimeUnit.MINUTES);
      clients.shutdownGracefully(0, 60, TimeUnit.SECONDS).sync();
      servers.shutdownGracefully(0, 60, TimeUnit.SECONDS).sync();
    }
  }

  private static EventLoopGroup group(String device) {
    return new MultiThreadIoEventLoopGroup(
        1,
        Nm4jIoHandler.newFactory(
            Guest.on(device).with("drivers", "ibverbs, tcp").with("peer.timeout", "2m")));
  }

  private static long packetsReceived(String device) throws IOException {
    return Long.parseLong(
        Files.readString(Path.of("/sys/class/infiniband", device, "ports/1/hw_counters/rcvd_pkts"))
            .strip());
  }

  private static final class Bytes implements MethodDescriptor.Marshaller<byte[]> {
    @Override
    public InputStream stream(byte[] value) {
      return new ByteArrayInputStream(value);
    }

    @Override
    public byte[] parse(InputStream stream) {
      try {
        return stream.readAllBytes();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
