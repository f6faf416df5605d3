package io.nm4j.benchmarks.micro;

import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import reactor.core.publisher.Flux;

/** One message of an endless stream: packed with its neighbours, unpacked, decoded and credited. */
@State(Scope.Thread)
public class Packing {
  static final int BATCH = 4096;
  private static final long TAG = 1;

  @Param({"8", "64", "1024"})
  public int size = 64;

  private final SteppedPair pair = new SteppedPair();

  @Setup
  public void stream() {
    byte[] message = new byte[size];
    pair.start(pair.reverse.receive(TAG, view -> pair.count(view.getLong(0))));
    pair.start(pair.forward.send(TAG, Flux.<byte[]>generate(sink -> sink.next(message))));
  }

  @Benchmark
  @OperationsPerInvocation(BATCH)
  public long packAndUnpack() {
    return pair.await(BATCH);
  }

  @TearDown
  public void close() {
    pair.close();
  }
}
