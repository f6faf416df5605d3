package io.nm4j.ranks.launcher;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.BitSet;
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
    String all = pmix.get(job, Pmix.JOB_SIZE);
    if (all == null) {
      pmix.finish();
      throw new IOException("the PMIx server does not know the size of the job");
    }
    String local = pmix.get(job, Pmix.LOCAL_SIZE);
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
    pmix.put(PREFIX + key, value);
    lastKey = PREFIX + key;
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
    String value = pmix.get(new Pmix.Proc(self.namespace(), rank), PREFIX + key);
    if (value == null) {
      throw new IOException("the launcher has no %s for rank %d".formatted(key, rank));
    }
    return value;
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
      absent.set(rank, pmix.get(new Pmix.Proc(self.namespace(), rank), lastKey) == null);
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
