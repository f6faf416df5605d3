package io.nm4j.cli.bench;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/**
 * The "floor": the time to pass one cache line between the two ranks, a lower bound on latency. It
 * varies severalfold with the distance between the cores, so each result is printed with it.
 */
final class LatencyFloor {

  private static final int BATCHES = 31;
  private static final long BATCH_NANOS = 3_000_000;

  /** Long enough for both progress threads to stop spinning and free their cores. */
  private static final Duration SETTLE = Duration.ofMillis(5);

  private final BenchSession session;
  private final CacheLinePingPong line;

  LatencyFloor(BenchSession session) throws IOException {
    this.session = session;
    String mine = session.leads() ? Files.createTempFile("nm4j-floor", null).toString() : "";
    Path file = Path.of(mine + session.exchange(mine));
    try (FileChannel channel = FileChannel.open(file, READ, WRITE)) {
      var word = channel.map(FileChannel.MapMode.READ_WRITE, 0, Long.BYTES, Arena.global());
      line = new CacheLinePingPong(word);
      session.barrier();
    } finally {
      Files.deleteIfExists(file);
    }
  }

  /** Nanoseconds one way, on the leader: the median of short batches. */
  double measure() throws InterruptedException {
    session.barrier();
    Thread.sleep(SETTLE);
    if (session.leads()) {
      return line.lead(BATCHES, BATCH_NANOS);
    }
    line.echo();
    return Double.NaN;
  }
}
