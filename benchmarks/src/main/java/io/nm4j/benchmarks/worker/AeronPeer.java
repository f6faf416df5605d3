package io.nm4j.benchmarks.worker;

import io.aeron.Aeron;
import io.aeron.ExclusivePublication;
import io.aeron.Image;
import io.aeron.ImageFragmentAssembler;
import io.aeron.Publication;
import io.aeron.Subscription;
import io.aeron.driver.MediaDriver;
import io.aeron.driver.ThreadingMode;
import io.aeron.logbuffer.BufferClaim;
import io.aeron.logbuffer.FragmentHandler;
import io.aeron.logbuffer.Header;
import java.io.File;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import org.agrona.DirectBuffer;
import org.agrona.IoUtil;
import org.agrona.concurrent.AgentInvoker;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Aeron IPC, set up for two cores: exclusive publications, {@code tryClaim}, images polled
 * directly, and dense terms. The leader holds the media driver and runs it while it is
 * back-pressured, so no third thread takes a core from the two, or wakes during another contender's
 * round.
 */
final class AeronPeer implements BenchmarkPeer, RoundTripEndpoint {
  private static final int LARGEST_MESSAGE = 16 << 20;
  private static final int LARGEST_MTU = 65_504;
  private static final int FRAGMENTS_PER_POLL = 256;
  private static final int LARGEST_BY_WORDS = 64;

  /** A reader that polls the cache line being written halves the rate, so it backs off. */
  private static final int SPINS_WHEN_CAUGHT_UP = 128;

  /** A leader that waits this long may be waiting for an answer that is itself back-pressured. */
  private static final int SPINS_BEFORE_DRIVER = 256;

  /** The liveness timeout. No conductor runs between rounds, so it must never expire. */
  private static final Duration NEVER = Duration.ofDays(1);

  private record Link(ExclusivePublication out, Image in) {}

  private final boolean leads;
  private final boolean latency;
  private final String channel;
  private final String directory = "/dev/shm/nm4j-bench-" + ProcessHandle.current().pid();
  private final @Nullable AgentInvoker driver;
  private final UnsafeBuffer payload = new UnsafeBuffer(ByteBuffer.allocateDirect(LARGEST_MESSAGE));
  private final BufferClaim claim = new BufferClaim();
  private final FragmentHandler handler = new ImageFragmentAssembler(this::read, 0, true);
  private @Nullable Link link;
  private long received;
  private long awaited;

  /** Keeps the compiler from dropping the reads. */
  @SuppressWarnings("UnusedVariable")
  private long sum;

  AeronPeer(boolean leads, boolean latency, String termLength) {
    this.leads = leads;
    this.latency = latency;
    channel = "aeron:ipc?term-length=" + termLength + "|mtu=" + LARGEST_MTU;
    driver = leads ? launchDriver(directory) : null;
  }

  private static AgentInvoker launchDriver(String directory) {
    var context =
        new MediaDriver.Context()
            .aeronDirectoryName(directory)
            .dirDeleteOnStart(true)
            .threadingMode(ThreadingMode.INVOKER)
            .termBufferSparseFile(false)
            .clientLivenessTimeoutNs(NEVER.toNanos())
            .publicationUnblockTimeoutNs(2 * NEVER.toNanos());
    AgentInvoker driver = MediaDriver.launch(context).sharedAgentInvoker();
    driver.invoke();
    return driver;
  }

  @Override
  public String address() {
    return directory;
  }

  @Override
  public void connect(String address) {
    Aeron aeron =
        Aeron.connect(
            new Aeron.Context()
                .aeronDirectoryName(leads ? directory : address)
                .driverAgentInvoker(driver)
                .useConductorAgentInvoker(true)
                .driverTimeoutMs(NEVER.toMillis())
                .preTouchMappedMemory(true));
    Subscription in = aeron.addSubscription(channel, leads ? 1 : 2);
    ExclusivePublication out = aeron.addExclusivePublication(channel, leads ? 2 : 1);
    while (in.imageCount() == 0 || !out.isConnected()) {
      runDriver();
      aeron.conductorAgentInvoker().invoke();
      LockSupport.parkNanos(1_000_000);
    }
    // Opens the other end's window, which only the driver can do.
    runDriver();
    link = new Link(out, in.imageAtIndex(0));
    roundTrip(Long.BYTES);
    if (leads) {
      // Both ends have mapped the files. Deleting them now leaves nothing behind after a crash.
      IoUtil.delete(new File(directory), false);
    }
  }

  @Override
  public double runRound(int size, int count) {
    roundTrip(Long.BYTES);
    long start = System.nanoTime();
    if (latency) {
      for (int i = 0; i < count; i++) {
        roundTrip(size);
      }
    } else if (leads) {
      for (int i = 0; i < count; i++) {
        send(size);
      }
      receive(1);
    } else {
      receive(count);
      send(Long.BYTES);
    }
    return (double) (System.nanoTime() - start) / count;
  }

  @Override
  public void roundTrip(int size) {
    if (!leads) {
      receive(1);
    }
    send(size);
    if (leads) {
      receive(1);
    }
  }

  private void send(int size) {
    ExclusivePublication out = Objects.requireNonNull(link).out;
    if (size <= out.maxPayloadLength()) {
      for (long result; (result = out.tryClaim(size, claim)) < 0; ) {
        onBackPressure(result);
      }
      fillClaim(size);
      claim.commit();
    } else {
      for (long result; (result = out.offer(payload, 0, size)) < 0; ) {
        onBackPressure(result);
      }
    }
  }

  /** Copies small messages by words, which is cheaper than a call of the bulk copy. */
  private void fillClaim(int size) {
    if (size > LARGEST_BY_WORDS) {
      claim.putBytes(payload, 0, size);
      return;
    }
    for (int i = 0; i < size; i += Long.BYTES) {
      claim.buffer().putLong(claim.offset() + i, payload.getLong(i));
    }
  }

  private void receive(int count) {
    Image in = Objects.requireNonNull(link).in;
    awaited += count;
    for (int idle = 0; received < awaited; ) {
      int fragments = in.poll(handler, FRAGMENTS_PER_POLL);
      if (count > 1 && fragments < FRAGMENTS_PER_POLL) {
        for (int i = 0; i < SPINS_WHEN_CAUGHT_UP; i++) {
          Thread.onSpinWait();
        }
      } else if (fragments > 0) {
        idle = 0;
      } else if (++idle % SPINS_BEFORE_DRIVER == 0) {
        runDriver();
      } else {
        Thread.onSpinWait();
      }
    }
  }

  @SuppressWarnings("UnusedVariable") // The signature is Aeron's.
  private void read(DirectBuffer buffer, int offset, int length, Header header) {
    sum += buffer.getLong(offset);
    received++;
  }

  private void onBackPressure(long refusal) {
    if (refusal == Publication.CLOSED || refusal == Publication.MAX_POSITION_EXCEEDED) {
      throw new IllegalStateException(
          "Aeron refused a message: " + Publication.errorString(refusal));
    }
    runDriver();
    Thread.onSpinWait();
  }

  private void runDriver() {
    if (driver != null) {
      driver.invoke();
    }
  }
}
