package io.nm4j.benchmarks.micro;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.benchmarks.nullhca.NullFabric;
import io.nm4j.bridge.NodeAccess;
import io.nm4j.core.Engine;
import io.nm4j.core.Platform;
import io.nm4j.core.driver.Descriptors;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.progress.EventLoop;
import io.nm4j.core.setting.Settings;
import io.nm4j.ibverbs.IbverbsDriver;
import java.util.Map;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;

/**
 * Two nodes with default settings and no threads, joined by the ibverbs driver on a {@link
 * NullFabric}. The thread that owns it runs their cycles in turn, clock and timers included.
 */
final class SteppedPair implements AutoCloseable {
  private static final int MAX_IDLE_CYCLES = 100_000_000;

  /** The first node's gate to the second. */
  final Gate forward;

  /** The second node's gate to the first. */
  final Gate reverse;

  private final Engine first;
  private final Engine second;
  private @Nullable Throwable failure;
  private long arrivals;
  private long awaited;

  private static final class NoDescriptors implements Descriptors {
    @Override
    public void watch(int fd, Runnable onReadable) {}

    @Override
    public void unwatch(int fd) {}
  }

  SteppedPair() {
    NullFabric fabric = new NullFabric();
    Node one = open(fabric, 1);
    Node other = open(fabric, 2);
    first = NodeAccess.get().wholeEngine(one);
    second = NodeAccess.get().wholeEngine(other);
    String firstContact = first.rankUrl(0, 2, 2, _ -> false);
    String secondContact = second.rankUrl(1, 2, 2, _ -> false);
    first.preconnect(1, secondContact);
    second.preconnect(0, firstContact);
    forward = one.gate(other.url());
    reverse = other.gate(one.url());
    start(forward.send(-1, new byte[0]));
    start(reverse.receiveOne(-1).doOnNext(this::count));
    await(1);
  }

  /** Subscribes to an operation, whose failure {@link #await} then throws. */
  void start(Publisher<?> operation) {
    Flux.from(operation).subscribe(null, thrown -> failure = thrown);
  }

  /** Runs a task in the first node's next cycle, as if it were a callback. */
  void inFirst(Runnable task) {
    first.loop().submit(task);
  }

  /** Counts a message that has arrived, and returns it. */
  <T> T count(T message) {
    arrivals++;
    return message;
  }

  /** Runs cycles until this many more messages arrive. Any excess counts for the next call. */
  long await(int messages) {
    awaited += messages;
    EventLoop one = first.loop();
    EventLoop other = second.loop();
    for (int idle = 0; arrivals < awaited; ) {
      idle = one.step() + other.step() > 0 ? 0 : idle + 1;
      if (failure != null || idle == MAX_IDLE_CYCLES) {
        throw new IllegalStateException(arrivals + " of " + awaited + " messages came", failure);
      }
    }
    return arrivals;
  }

  /** Runs cycles until neither node has anything to do. */
  void runUntilIdle() {
    int work;
    do {
      work = first.loop().step() + second.loop().step();
    } while (work > 0);
  }

  @Override
  public void close() {
    for (Engine engine : new Engine[] {first, second}) {
      engine.loop().submit(() -> engine.abort(new IllegalStateException("the benchmark is over")));
      while (!engine.closed().isDone()) {
        engine.loop().step();
      }
    }
  }

  private static Node open(NullFabric fabric, long seed) {
    return NodeAccess.get()
        .openThreadless(
            new Settings(Map.of()),
            new Platform(System::nanoTime, new SplittableRandom(seed), new NoDescriptors()),
            engine -> {
              try {
                engine.add(IbverbsDriver.open(engine.host(), fabric));
              } catch (UnusableException e) {
                throw new IllegalStateException(e.getMessage(), e);
              }
            });
  }
}
