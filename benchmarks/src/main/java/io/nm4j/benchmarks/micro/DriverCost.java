package io.nm4j.benchmarks.micro;

import io.nm4j.Codec;
import io.nm4j.Gate;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import reactor.core.publisher.Flux;

/**
 * One send and one receive of 8 bytes, in a packet of their own: a message bounces between two
 * nodes, so each cycle of an engine receives it and sends it back.
 */
@State(Scope.Thread)
public class DriverCost {
  static final int BATCH = 1024;
  private static final long TAG = 1;

  /** {@code decoder} works in place; {@code heap} makes a {@code Message} and a send for each. */
  @Param({"decoder", "heap"})
  public String style = "decoder";

  private final SteppedPair pair = new SteppedPair();

  @Setup
  public void serve() {
    if (style.equals("heap")) {
      echoOnHeap(pair.forward);
      echoOnHeap(pair.reverse);
      pair.start(pair.forward.send(TAG, new byte[Long.BYTES]));
    } else {
      // A small Long is cached, so the benchmark itself allocates nothing.
      pair.start(pair.forward.send(TAG, decoded(pair.forward).startWith(1L), Codec.LONG));
      pair.start(pair.reverse.send(TAG, decoded(pair.reverse), Codec.LONG));
    }
  }

  @Benchmark
  @OperationsPerInvocation(BATCH)
  public long sendAndReceive() {
    return pair.await(BATCH);
  }

  @TearDown
  public void close() {
    pair.close();
  }

  private Flux<Long> decoded(Gate gate) {
    return gate.receive(TAG, view -> pair.count(view.getLong(0)));
  }

  private void echoOnHeap(Gate gate) {
    pair.start(
        gate.receive(TAG)
            .doOnNext(message -> gate.send(TAG, pair.count(message).bytes()).subscribe()));
  }
}
