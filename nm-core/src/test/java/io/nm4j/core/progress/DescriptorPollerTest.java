package io.nm4j.core.progress;

import static java.nio.channels.SelectionKey.OP_READ;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.ffi.CancelPipe;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.nio.channels.SelectionKey;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The test's thread plays one that has borrowed the engine. */
@EnabledOnOs(OS.LINUX)
class DescriptorPollerTest {
  private final DescriptorPoller wakeups = new DescriptorPoller();
  private final ExecutorService progress =
      Executors.newSingleThreadExecutor(Thread.ofPlatform().daemon().factory());
  private final CancelPipe descriptor = new CancelPipe();
  private final Pipe pipe = Pipe.open();
  private final AtomicInteger handled = new AtomicInteger();

  DescriptorPollerTest() throws IOException {}

  @AfterEach
  void close() throws IOException {
    wakeups.close();
    progress.shutdown();
    descriptor.close();
    pipe.sink().close();
    pipe.source().close();
  }

  @ParameterizedTest
  @CsvSource({"true, false", "false, true", "true, true"})
  void aBorrowersPollDoesNotSwallowTheWakeUpOfAThreadThatIsAboutToSleep(boolean epoll, boolean nio)
      throws Exception {
    watchDescriptor(epoll);
    if (nio) {
      watchChannel(OP_READ);
    }
    for (int round = 0; round < 3; round++) {
      progress.submit(wakeups::prepareToSleep).get();
      wakeups.wake(Thread.currentThread());
      assertThat(wakeups.poll()).isZero();

      sleep().get(60, SECONDS);
      progress.submit(wakeups::poll).get();
    }
  }

  /** Each poll sends the helper out of the selector, just as the next sleep asks for it again. */
  @Test
  void noPollWaitsBehindTheHelperThread() throws Exception {
    watchDescriptor(true);
    watchChannel(OP_READ);
    long end = System.nanoTime() + SECONDS.toNanos(2);
    Future<?> cycles =
        progress.submit(
            () -> {
              while (System.nanoTime() < end) {
                wakeups.prepareToSleep();
                wakeups.sleep(0);
                wakeups.channels().poll();
              }
              return null;
            });
    assertThat(cycles).succeedsWithin(30, SECONDS);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aReadyChannelEndsEachSleep(boolean epoll) throws Exception {
    watchDescriptor(epoll);
    watchChannel(OP_READ);
    for (int round = 1; round <= 200; round++) {
      Future<?> served = serveUntil(round);
      pipe.sink().write(ByteBuffer.allocate(1));
      served.get(60, SECONDS);
    }
    assertThat(handled).hasValue(200);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aKeyThatChangesDuringASleepTakesEffect(boolean epoll) throws Exception {
    watchDescriptor(epoll);
    SelectionKey key = watchChannel(0);
    pipe.sink().write(ByteBuffer.allocate(1));
    progress
        .submit(
            () -> {
              wakeups.prepareToSleep();
              wakeups.sleep(20_000_000);
            })
        .get();
    Future<?> served = serveUntil(1);

    wakeups.channels().change(key, OP_READ);

    served.get(60, SECONDS);
    assertThat(handled).hasValue(1);
  }

  private Future<?> sleep() {
    return progress.submit(() -> wakeups.sleep(-1));
  }

  private Future<?> serveUntil(int count) {
    return progress.submit(
        () -> {
          while (handled.get() < count) {
            wakeups.prepareToSleep();
            wakeups.sleep(-1);
            wakeups.poll();
          }
        });
  }

  private void watchDescriptor(boolean wanted) {
    if (wanted) {
      wakeups.watch(descriptor.fd(), descriptor::drain);
    }
  }

  private SelectionKey watchChannel(int operations) throws IOException {
    return wakeups.channels().watch(pipe.source().configureBlocking(false), operations, this::read);
  }

  private void read() {
    try {
      handled.addAndGet(pipe.source().read(ByteBuffer.allocate(1)));
    } catch (IOException e) {
      throw new AssertionError(e);
    }
  }
}
