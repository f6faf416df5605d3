package io.nm4j.cli.bench;

import java.util.Objects;

/** Round trips between native segments, with {@code block()} on each send and receive. */
record SegmentPingPong(Pair pair, Slots slots, Stopwatch stopwatch) implements Workload {
  private static final long BALL = 1;

  @Override
  public void run(int count) {
    for (int i = 0; i < count; i++) {
      if (!pair.leads()) {
        receive();
      }
      pair.peer().send(BALL, slots.source(0)).block();
      stopwatch.lap();
      if (pair.leads()) {
        receive();
      }
    }
  }

  @Override
  public void close() {
    slots.close();
  }

  private void receive() {
    Long length = pair.peer().receiveInto(BALL, slots.target(0)).block();
    slots.received(0, Objects.requireNonNull(length));
  }
}
