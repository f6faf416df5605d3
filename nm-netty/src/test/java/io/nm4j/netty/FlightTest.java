package io.nm4j.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.SplittableRandom;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.arrow.flight.FlightGrpcUtils;
import org.apache.arrow.flight.NoOpFlightProducer;
import org.apache.arrow.flight.Ticket;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.junit.jupiter.api.Test;

class FlightTest {
  private static final int BATCHES = 8;
  private static final int ROWS = 200_000;

  /** Closing an allocator fails if a buffer of it has not been released. */
  @Test
  void batchesArriveIntact() throws Exception {
    try (var allocator = new RootAllocator();
        var executor = Executors.newCachedThreadPool()) {
      Server server =
          NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
              .channelType(Nm4jServerSocketChannel.class)
              .bossEventLoopGroup(Driver.SHM.servers)
              .workerEventLoopGroup(Driver.SHM.servers)
              .addService(
                  FlightGrpcUtils.createFlightService(
                      allocator, new Numbers(allocator), null, executor))
              .build()
              .start();
      ManagedChannel channel =
          NettyChannelBuilder.forAddress(server.getListenSockets().getFirst())
              .channelType(Nm4jSocketChannel.class, InetSocketAddress.class)
              .eventLoopGroup(Driver.SHM.clients)
              .usePlaintext()
              .build();
      var expected = new SplittableRandom(3);
      int batches = 0;
      try (var client = FlightGrpcUtils.createFlightClient(allocator, channel);
          var stream = client.getStream(new Ticket(new byte[1]))) {
        for (; stream.next(); batches++) {
          var numbers = (BigIntVector) stream.getRoot().getVector(0);
          assertThat(IntStream.range(0, numbers.getValueCount()).mapToLong(numbers::get).toArray())
              .isEqualTo(LongStream.generate(expected::nextLong).limit(ROWS).toArray());
        }
      } finally {
        assertThat(server.shutdown().awaitTermination(60, TimeUnit.SECONDS)).isTrue();
      }
      assertThat(batches).isEqualTo(BATCHES);
    }
  }

  private static final class Numbers extends NoOpFlightProducer {
    private final BufferAllocator allocator;

    Numbers(BufferAllocator allocator) {
      this.allocator = allocator;
    }

    @Override
    public void getStream(CallContext context, Ticket ticket, ServerStreamListener listener) {
      var random = new SplittableRandom(3);
      var numbers = new BigIntVector("numbers", allocator);
      try (var root = VectorSchemaRoot.of(numbers)) {
        listener.start(root);
        for (int batch = 0; batch < BATCHES; batch++) {
          numbers.allocateNew(ROWS);
          for (int row = 0; row < ROWS; row++) {
            numbers.set(row, random.nextLong());
          }
          root.setRowCount(ROWS);
          listener.putNext();
        }
      }
      listener.completed();
    }
  }
}
