package io.nm4j.benchmarks.micro;

import io.nm4j.Decoder;
import java.util.SplittableRandom;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** One message, sent and matched, while the receiver has a subscriber on each of many tags. */
@State(Scope.Thread)
public class Matching {
  static final int BATCH = 32;
  private static final int HOT_TAGS = 10;

  @Param({"10", "1000", "100000", "1000000"})
  public int pending = HOT_TAGS;

  /**
   * {@code hot} messages go to ten of the tags, spread evenly, and so show the work of a match.
   * {@code random} ones go to any, and add the cache misses and each tag's credit bookkeeping.
   */
  @Param({"hot", "random"})
  public String tags = "hot";

  private final SteppedPair pair = new SteppedPair();
  private final SplittableRandom random = new SplittableRandom(1);
  private final byte[] message = new byte[Long.BYTES];
  private final Runnable sendBatch = this::sendBatch;
  private int used;
  private int stride;

  @Setup
  public void subscribe() {
    used = tags.equals("hot") ? HOT_TAGS : pending;
    stride = pending / used;
    Decoder<Long> counting = view -> pair.count(view.getLong(0));
    for (int tag = 0; tag < pending; tag++) {
      pair.start(pair.reverse.receive(tag, counting));
    }
    pair.runUntilIdle();
  }

  @Benchmark
  @OperationsPerInvocation(BATCH)
  public long sendAndMatch() {
    pair.inFirst(sendBatch);
    return pair.await(BATCH);
  }

  @TearDown
  public void close() {
    pair.close();
  }

  private void sendBatch() {
    for (int i = 0; i < BATCH; i++) {
      pair.forward.send((long) random.nextInt(used) * stride, message).subscribe();
    }
  }
}
