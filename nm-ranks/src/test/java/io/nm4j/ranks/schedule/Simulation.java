package io.nm4j.ranks.schedule;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.ToLongFunction;

/**
 * Runs one schedule on each of many ranks, with no transport. It is as strict as one can be: a send
 * completes only when its receive is posted, its memory is read only then, and ranks move in a
 * random order.
 */
final class Simulation<T> {
  final List<Rank> ranks = new ArrayList<>();
  private final Map<List<Integer>, Sent> sends = new HashMap<>();
  private final Map<List<Integer>, Consumer<MemorySegment>> receives = new HashMap<>();
  private final ArrayDeque<Rank> ready = new ArrayDeque<>();
  private final Random random;

  private record Sent(MemorySegment data, int steps) {}

  Simulation(int size, long seed, IntFunction<Schedule<T>> schedules) {
    random = new Random(seed);
    for (int rank = 0; rank < size; rank++) {
      ranks.add(new Rank(rank, schedules.apply(rank)));
      wake(ranks.get(rank));
    }
    while (!ready.isEmpty()) {
      ready.removeFirst().advance();
    }
    assertThat(ranks).as("no rank is stuck").allMatch(rank -> rank.finished);
  }

  T result(int rank) {
    return ranks.get(rank).result;
  }

  long most(ToLongFunction<Simulation<T>.Rank> measure) {
    return ranks.stream().mapToLong(measure).max().orElseThrow();
  }

  private void wake(Rank rank) {
    if (random.nextBoolean()) {
      ready.addFirst(rank);
    } else {
      ready.addLast(rank);
    }
  }

  private void match(int from, int to) {
    List<Integer> pair = List.of(from, to);
    if (sends.containsKey(pair) && receives.containsKey(pair)) {
      Sent sent = sends.remove(pair);
      receives.remove(pair).accept(sent.data);
      Rank receiver = ranks.get(to);
      receiver.steps = Math.max(receiver.steps, sent.steps + 1);
      receiver.bytesReceived += sent.data.byteSize();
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
    private final Schedule<T> schedule;
    private int stepsAtRoundStart;
    private int pending;
    private boolean finished;
    private T result;

    Rank(int rank, Schedule<T> schedule) {
      this.rank = rank;
      this.schedule = schedule;
    }

    void advance() {
      pending = 1;
      stepsAtRoundStart = steps;
      if (schedule.advance(this)) {
        arrive();
      } else {
        finished = true;
        result = schedule.result();
      }
    }

    void arrive() {
      if (--pending == 0) {
        wake(this);
      }
    }

    @Override
    public void send(int peer, MemorySegment data) {
      pending++;
      peers.add(peer);
      bytesSent += data.byteSize();
      assertThat(sends.put(List.of(rank, peer), new Sent(data, stepsAtRoundStart))).isNull();
      match(rank, peer);
    }

    @Override
    public void receive(int peer, MemorySegment into) {
      expect(
          peer,
          data -> {
            assertThat(data.byteSize()).isEqualTo(into.byteSize());
            into.copyFrom(data);
          });
    }

    @Override
    public void receive(int peer, Consumer<byte[]> consumer) {
      expect(peer, data -> consumer.accept(data.toArray(JAVA_BYTE)));
    }

    private void expect(int peer, Consumer<MemorySegment> action) {
      pending++;
      peers.add(peer);
      assertThat(receives.put(List.of(peer, rank), action)).isNull();
      match(peer, rank);
    }
  }
}
