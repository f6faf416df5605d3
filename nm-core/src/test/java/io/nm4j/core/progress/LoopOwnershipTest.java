package io.nm4j.core.progress;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.core.counter.Counters;
import io.nm4j.core.driver.Driver;
import io.nm4j.core.driver.Route;
import io.nm4j.core.time.Timers;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.nio.channels.SelectionKey;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Real threads borrow the loop, submit commands and send packets, in short rounds. Nothing happens
 * between rounds, so no later event can make up for a lost wake-up.
 */
class LoopOwnershipTest {
  private static final int ROUNDS = Boolean.getBoolean("full.size") ? 15_000 : 1_000;
  private static final int THREADS = 3;
  private static final long PATIENCE_SECONDS = 20;

  private final EventLoop loop = new EventLoop(new Timers(System::nanoTime));
  private final DescriptorPoller poller = new DescriptorPoller();
  private final Counters counters = new Counters();
  private final Queue<Object> faults = new ConcurrentLinkedQueue<>();
  private final LoopOwnership ownership = new LoopOwnership(loop, poller, counters, faults::add);
  private final AtomicInteger inside = new AtomicInteger();
  private Thread progress;

  @ParameterizedTest
  @ValueSource(longs = {0, 20_000})
  void oneThreadDrivesAtATimeAndNoCommandPacketOrTimerIsMissed(long spin) throws Exception {
    DoorbellDriver driver = new DoorbellDriver();
    loop.add(driver);
    ownership.spinFor(spin);
    progress = ownership.start(cycle -> Thread.ofPlatform().daemon().unstarted(cycle));
    SplittableRandom random = new SplittableRandom(spin);
    ExecutorService threads =
        Executors.newFixedThreadPool(THREADS, Thread.ofPlatform().daemon().factory());
    try {
      for (int round = 0; round < ROUNDS; round++) {
        List<Future<?>> actions = new ArrayList<>();
        List<CompletableFuture<Void>> replies = new ArrayList<>();
        for (int i = random.nextInt(THREADS); i < THREADS; i++) {
          SplittableRandom own = random.split();
          CompletableFuture<Void> reply = new CompletableFuture<>();
          int action = random.nextInt(5);
          actions.add(threads.submit(() -> act(action, own, driver, reply)));
          if (action == 0) {
            replies.add(reply);
          }
        }
        for (CompletableFuture<Void> reply : replies) {
          delay(random);
          driver.arrive(reply);
        }
        for (Future<?> action : actions) {
          assertThat(action).as("round %d", round).succeedsWithin(PATIENCE_SECONDS, SECONDS);
        }
      }
    } finally {
      threads.shutdownNow();
      loop.submit(loop::stop);
      progress.join(Duration.ofSeconds(PATIENCE_SECONDS));
      driver.close();
    }

    assertThat(faults).isEmpty();
    assertThat(progress.isAlive()).isFalse();
    assertThat(counters.snapshot().get("progress.loans")).isPositive();
    assertThat(counters.snapshot().get("progress.sleeps")).isPositive();
  }

  private Void act(
      int action, SplittableRandom random, DoorbellDriver driver, CompletableFuture<Void> done)
      throws Exception {
    delay(random);
    Runnable finish = () -> done.complete(null);
    switch (action) {
      case 0 -> block(done);
      case 1 -> submit(finish);
      case 2 -> submit(() -> loop.timers().timer(finish).setIn(random.nextInt(100_000)));
      case 3 -> driver.arrive(done);
      default -> {
        // Calls in close succession, and then a packet that nobody polls for.
        for (int calls = random.nextInt(1, 6); calls > 0; calls--) {
          block(CompletableFuture.completedFuture(null));
        }
        driver.arrive(done);
      }
    }
    return done.get();
  }

  private void block(CompletableFuture<Void> signal) {
    if (ownership.borrow()) {
      try {
        useLoop();
        ownership.pollUntil(signal::isDone, Long.MAX_VALUE);
      } finally {
        ownership.giveBack();
      }
    }
  }

  private void submit(Runnable task) {
    loop.submit(
        () -> {
          useLoop();
          if (!Thread.currentThread().equals(progress) || loop.isBorrowed()) {
            faults.add("a command ran on a borrower");
          }
          task.run();
        });
  }

  private void useLoop() {
    if (inside.incrementAndGet() != 1 || !loop.inLoop()) {
      faults.add("two threads were in the loop");
    }
    inside.decrementAndGet();
  }

  private static void delay(SplittableRandom random) {
    if (random.nextInt(4) == 0) {
      LockSupport.parkNanos(random.nextInt(200_000));
    }
    for (int spins = random.nextInt(200); spins > 0; spins--) {
      Thread.onSpinWait();
    }
  }

  /** Like a real driver, it signals a packet only while it is armed, and a poll disarms it. */
  private final class DoorbellDriver implements Driver {
    private final Queue<CompletableFuture<Void>> packets = new ConcurrentLinkedQueue<>();
    private final AtomicBoolean armed = new AtomicBoolean();
    private final Pipe doorbell = Pipe.open();

    DoorbellDriver() throws IOException {
      doorbell.source().configureBlocking(false);
      poller.channels().watch(doorbell.source(), SelectionKey.OP_READ, this::drainDoorbell);
    }

    void arrive(CompletableFuture<Void> packet) throws IOException {
      packets.add(packet);
      if (armed.getAndSet(false)) {
        doorbell.sink().write(ByteBuffer.allocate(1));
      }
    }

    @Override
    public int poll() {
      useLoop();
      armed.set(false);
      CompletableFuture<Void> packet = packets.poll();
      return packet != null && packet.complete(null) ? 1 : 0;
    }

    @Override
    public boolean arm() {
      useLoop();
      armed.set(true);
      return packets.isEmpty();
    }

    @Override
    public String name() {
      return "doorbell";
    }

    @Override
    public byte[] address() {
      return new byte[0];
    }

    @Override
    public List<Route> routes(byte[] address) {
      return List.of();
    }

    @Override
    public void close() {
      try {
        doorbell.source().close();
        doorbell.sink().close();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    private void drainDoorbell() {
      try {
        doorbell.source().read(ByteBuffer.allocate(64));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
