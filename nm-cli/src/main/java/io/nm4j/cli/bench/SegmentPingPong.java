package io.nm4j.cli.bench;

import java.util.Objects;

/** Round trips between native segments, with {@code block()} on each send and receive. */
record SegmentPingPong(BenchSession session, MessageBuffers buffers, RoundTripTimer timer)
    implements Workload {
  private static final long PING = 1;

  @Override
  public void run(int count) {
    for (int i = 0; i < count; i++) {
      if (!session.leads()) {
        receive();
      }
      session.peer().send(PING, buffers.source(0)).block();
      timer.mark();
      if (session.leads()) {
        receive();
      }
    }
  }

  @Override
  public void close() {
    buffers.close();
  }

  private void receive() {
    Long length = session.peer().receiveInto(PING, buffers.target(0)).block();
    buffers.received(0, Objects.requireNonNull(length));
  }
}
