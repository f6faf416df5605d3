package io.nm4j.test.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.fuzz.Calls;
import io.nm4j.fuzz.Input;
import io.nm4j.softhca.Adapter;
import io.nm4j.softhca.Profile;
import io.nm4j.softhca.wire.Packet;
import io.nm4j.softhca.wire.PacketCodec;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/**
 * Two nodes on the simulated fabric that make whichever calls a fuzzer chooses, while it decides
 * the outcome of their packets.
 */
final class FuzzedCluster implements AutoCloseable {
  static {
    ExpectedWarnings.hide();
  }

  private static final String[] SMALL = {
    "ib.memory=128k", "message.limit=1m", "peer.timeout=100ms"
  };
  private static final Duration PAST_THE_TIMEOUT = Duration.ofMillis(250);
  private static final int MOST_MOVES = 40;

  final Cluster cluster = new Cluster(1);
  final SimulatedNode one;
  final SimulatedNode two;

  private final Input input;
  private final Profile profile;

  FuzzedCluster(Input input) {
    this.input = input;
    profile = input.oneOf(List.of(Profile.ROCE, Profile.INFINIBAND, Profile.NO_SRQ));
    one = cluster.node(profile, SMALL);
    two = cluster.node(profile, SMALL);
  }

  /**
   * Runs the input, and checks that every call ends and that the nodes give everything back.
   *
   * @param damage gives a changed copy of a packet, or null if it is no packet any more
   */
  void run(Predicate<Packet> chosen, int oneIn, UnaryOperator<Packet> damage) {
    cluster.fabric.setFilter(
        packet -> {
          if (!chosen.test(packet) || input.below(oneIn) != 1) {
            return true;
          }
          Packet changed = damage.apply(packet);
          if (changed != null) {
            cluster.fabric.inject(changed, input.below(4) * 1000L);
          }
          return input.flag();
        });
    Calls first = new Calls(one.node, two.node.url());
    cluster.run(Duration.ofNanos(input.below(4) * 10_000L));
    Calls second = new Calls(two.node, one.node.url());
    for (int moves = 0; moves < MOST_MOVES && input.hasMore(); moves++) {
      switch (input.below(3)) {
        case 0 -> first.make(input, second);
        case 1 -> second.make(input, first);
        default -> cluster.run(Duration.ofNanos(4_000L << input.below(14)));
      }
    }
    cluster.run(Duration.ofMillis(2));

    cluster.fabric.setFilter(_ -> true);
    cluster.run(PAST_THE_TIMEOUT);
    List.of(first, second).forEach(Calls::close);
    cluster.await(
        Duration.ofSeconds(2), () -> one.engine.closed().isDone() && two.engine.closed().isDone());
    List.of(first, second).forEach(Calls::assertAllEnded);
    assertThat(List.of(one.adapter.usage(), two.adapter.usage())).containsOnly(Adapter.Usage.NONE);
  }

  static byte[] encode(Packet packet) {
    ByteBuffer buffer = ByteBuffer.allocate(PacketCodec.MAX_BYTES);
    PacketCodec.encode(packet, buffer);
    return Arrays.copyOf(buffer.array(), buffer.limit());
  }

  @Override
  public void close() {
    cluster.close();
  }
}
