package io.nm4j.ranks.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.ranks.reduce.Tiles;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.ToLongFunction;

/**
 * Runs one schedule on each of many ranks, with no transport. It is as strict as one can be: a send
 * completes only when its receive is posted, its memory is read only then, and ranks move in a
 * random order.
 */
final class Simulation {
  final List<Rank> ranks = new ArrayList<>();

  /** The bytes that each rank sent to each other. */
  final Map<List<Integer>, Long> traffic = new HashMap<>();

  private final Map<List<Integer>, Queue<Sent>> sends = new HashMap<>();
  private final Map<List<Integer>, Queue<Consumer<MemorySegment>>> receives = new HashMap<>();
  private final ArrayDeque<Rank> ready = new ArrayDeque<>();
  private final Tiles tiles = new Tiles();
  private final SplittableRandom random;

  private record Sent(MemorySegment data, int steps) {}

  Simulation(int size, long seed, IntFunction<Schedule> schedules) {
    random = new SplittableRandom(seed);
    for (int rank = 0; rank < size; rank++) {
      ranks.add(new Rank(rank, schedules.apply(rank)));
      wake(ranks.get(rank));
    }
    while (!ready.isEmpty()) {
      ready.removeFirst().advance();
    }
    assertThat(ranks).as("no rank is stuck").allMatch(rank -> rank.finished);
  }

  long most(ToLongFunction<Rank> measure) {
    return ranks.stream().mapToLong(measure).max().orElseThrow();
  }

  private void wake(Rank rank) {
    if (random.nextBoolean()) {
      ready.addFirst(rank);
    } else {
      ready.addLast(rank);
    }
  }

  private static <T> Queue<T> queue(Map<List<Integer>, Queue<T>> queues, int from, int to) {
    return queues.computeIfAbsent(List.of(from, to), _ -> new ArrayDeque<>());
  }

  private void match(int from, int to) {
    if (!queue(sends, from, to).isEmpty() && !queue(receives, from, to).isEmpty()) {
      Sent sent = queue(sends, from, to).remove();
      queue(receives, from, to).remove().accept(sent.data);
      Rank receiver = ranks.get(to);
      receiver.steps = Math.max(receiver.steps, sent.steps + 1);
      receiver.bytesReceived += sent.data.byteSize();
      traffic.merge(List.of(from, to), sent.data.byteSize(), Long::sum);
      receiver.arrive();
      ranks.get(from).arrive();
    }
  }

  final class Rank implements Round {
    final Set<Integer> peers = new HashSet<>();
    long bytesSent;
    long bytesReceived;

    /** The longest chain of messages that has led to this rank. */
    int steps;

    private final int rank;
    private final Schedule schedule;
    private final List<Runnable> posted = new ArrayList<>();
    private int pending;
    private boolean finished;

    Rank(int rank, Schedule schedule) {
      this.rank = rank;
      this.schedule = schedule;
    }

    void advance() {
      posted.clear();
      finished = !schedule.advance(this);
      assertThat(finished && !posted.isEmpty()).as("the last step posts nothing").isFalse();
      pending = posted.size() + 1;
      posted.forEach(Runnable::run);
      if (!finished) {
        arrive();
      }
    }

    void arrive() {
      if (--pending == 0) {
        wake(this);
      }
    }

    @Override
    public void send(int peer, MemorySegment data) {
      peers.add(peer);
      bytesSent += data.byteSize();
      Sent sent = new Sent(data, steps);
      posted.add(
          () -> {
            queue(sends, rank, peer).add(sent);
            match(rank, peer);
          });
    }

    @Override
    public void receive(int peer, MemorySegment into) {
      receive(peer, (_, _) -> into, 0);
    }

    @Override
    public void receive(int peer, Destination into, int part) {
      peers.add(peer);
      Consumer<MemorySegment> fill =
          data -> {
            MemorySegment place = into.place(part, data.byteSize());
            assertThat(data.byteSize()).isEqualTo(place.byteSize());
            place.copyFrom(data);
          };
      posted.add(
          () -> {
            queue(receives, peer, rank).add(fill);
            match(peer, rank);
          });
    }

    @Override
    public void copy(MemorySegment from, MemorySegment to) {
      posted.add(
          () -> {
            to.copyFrom(from);
            arrive();
          });
    }

    @Override
    public MemorySegment scratch(long bytes, MemorySegment like) {
      return MemorySegment.ofArray(new byte[(int) bytes]).fill((byte) 0x5a);
    }

    @Override
    public Tiles tiles() {
      return tiles;
    }
  }
}
