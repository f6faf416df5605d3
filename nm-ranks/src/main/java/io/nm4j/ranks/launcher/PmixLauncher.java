package io.nm4j.ranks.launcher;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.BitSet;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;

/** A launcher that speaks PMIx: Open MPI's {@code mpirun} and {@code srun --mpi=pmix}. */
final class PmixLauncher implements Launcher {
  private static final String PREFIX = "nm4j.";

  /**
   * PMIx compresses a string of over 4,096 characters, and returns it so. A value travels in
   * chunks.
   */
  private static final int CHUNK = 4000;

  private static final AtomicBoolean CONNECTED = new AtomicBoolean();

  private final Pmix pmix;
  private final Pmix.Proc self;
  private final Deadline joinDeadline;
  private final int size;
  private final int localSize;
  private String lastKey = "";

  private PmixLauncher(Pmix pmix, Pmix.Proc self, Deadline joinDeadline) throws IOException {
    this.pmix = pmix;
    this.self = self;
    this.joinDeadline = joinDeadline;
    var job = new Pmix.Proc(self.namespace(), Pmix.RANK_WILDCARD);
    String all = pmix.get(job, Pmix.JOB_SIZE, true);
    if (all == null) {
      pmix.finish();
      throw new IOException("the PMIx server does not know the size of the job");
    }
    String local = pmix.get(job, Pmix.LOCAL_SIZE, true);
    this.size = Integer.parseInt(all);
    this.localSize = local == null ? 0 : Integer.parseInt(local);
  }

  static PmixLauncher connect(Deadline joinDeadline) throws IOException {
    if (CONNECTED.getAndSet(true)) {
      throw new IOException("this process has joined once already");
    }
    var pmix = new Pmix();
    try {
      return callWithin(joinDeadline, () -> new PmixLauncher(pmix, pmix.init(), joinDeadline))
          .orElseThrow(() -> joinDeadline.timeoutError("it did not answer"));
    } catch (IOException e) {
      throw new IOException(
          "cannot use the PMIx server that the PMIX_* variables name: " + e.getMessage(), e);
    }
  }

  @Override
  public int rank() {
    return self.rank();
  }

  @Override
  public int size() {
    return size;
  }

  @Override
  public int localSize() {
    return localSize;
  }

  @Override
  public void put(String key, String value) throws IOException {
    int chunks = Math.max(1, Math.ceilDiv(value.length(), CHUNK));
    for (int i = 0; i < chunks; i++) {
      lastKey = PREFIX + key + i;
      pmix.put(
          lastKey,
          i < chunks - 1
              ? "+" + value.substring(i * CHUNK, (i + 1) * CHUNK)
              : "." + value.substring(i * CHUNK));
    }
    lastKey = PREFIX + key + 0;
  }

  @Override
  public void fence() throws IOException {
    Callable<Boolean> fence =
        () -> {
          pmix.fence();
          return true;
        };
    if (callWithin(joinDeadline, fence).isEmpty()) {
      BitSet absent = absent();
      throw joinDeadline.timeoutError(
          absent.isEmpty()
              ? "not all of the " + size + " ranks joined"
              : RankNames.of(absent) + " did not join");
    }
  }

  @Override
  public String get(int rank, String key) throws IOException {
    var owner = new Pmix.Proc(self.namespace(), rank);
    StringBuilder value = new StringBuilder();
    for (int i = 0; ; i++) {
      String name = PREFIX + key + i;
      String chunk =
          callWithin(
                  joinDeadline, () -> Objects.requireNonNullElse(pmix.get(owner, name, false), ""))
              .orElse("");
      if (chunk.isEmpty()) {
        throw new IOException("the launcher has no %s for rank %d".formatted(key, rank));
      }
      value.append(chunk, 1, chunk.length());
      if (!chunk.startsWith("+")) {
        return value.toString();
      }
    }
  }

  @Override
  public void close() {
    try {
      pmix.finish();
    } catch (IOException _) {
      // The launcher is gone, or it learns of the departure when this process ends.
    }
  }

  /** Before a fence ends, the server knows the values of its own host's ranks only. */
  private BitSet absent() throws IOException {
    var absent = new BitSet();
    for (int rank = 0; localSize == size && rank < size; rank++) {
      absent.set(rank, pmix.get(new Pmix.Proc(self.namespace(), rank), lastKey, true) == null);
    }
    return absent;
  }

  /** Servers may ignore PMIx's timeout, so a blocking call runs on a thread we can abandon. */
  private static <T> Optional<T> callWithin(Deadline deadline, Callable<T> call)
      throws IOException {
    var task = new FutureTask<>(call);
    Thread.ofPlatform().daemon().name("nm4j-pmix").start(task);
    try {
      return Optional.of(task.get(deadline.millisLeft(), TimeUnit.MILLISECONDS));
    } catch (TimeoutException late) {
      return Optional.empty();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof IOException cause ? cause : new IOException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted while waiting for the launcher");
    }
  }
}
