package io.nm4j.cli.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.ranks.World;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One process's connection to the other. Both make the same calls in the same order.
 *
 * @param leads whether this side sends first, and measures the time
 * @param world the job, if the two are the ranks of one
 */
record BenchSession(Node node, Gate peer, boolean leads, @Nullable World world) {
  private static final long CONTROL = 3;

  static BenchSession of(World world) {
    return new BenchSession(world.node(), world.gate(1 - world.rank()), world.rank() == 0, world);
  }

  /** Sends the other side a short text, and returns the text that it sent. */
  String exchange(String mine) {
    peer.send(CONTROL, mine.getBytes(UTF_8)).block();
    return new String(Objects.requireNonNull(peer.receiveOne(CONTROL).block()).bytes(), UTF_8);
  }

  /** Returns once both sides have called it. */
  void barrier() {
    var _ = exchange("");
  }

  /** Returns the leader's argument on both sides. */
  boolean leaderDecides(boolean answer) {
    boolean other = Boolean.parseBoolean(exchange(Boolean.toString(answer)));
    return leads ? answer : other;
  }

  boolean anyTrue(boolean answer) {
    return Boolean.parseBoolean(exchange(Boolean.toString(answer))) || answer;
  }
}
