package io.nm4j.integration.contract;

import static io.nm4j.integration.contract.Cluster.awaitThat;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.Gate;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;

/** Counts the terminal signals of subscribers that eight threads make while a gate ends. */
final class TerminalSignalCounter {
  private static final int THREADS = 8;
  private static final int MOST_PER_THREAD = 2_000;
  private static final int AFTER_THE_END = 14;

  private final Queue<Counting> subscribers = new ConcurrentLinkedQueue<>();
  private final AtomicBoolean ended = new AtomicBoolean();

  private TerminalSignalCounter() {}

  static void assertOneEachWhile(Gate gate, Runnable ending) {
    TerminalSignalCounter terminals = new TerminalSignalCounter();
    List<CompletableFuture<Void>> threads =
        IntStream.range(0, THREADS)
            .mapToObj(
                _ ->
                    CompletableFuture.runAsync(
                        () -> terminals.subscribe(gate), Thread.ofPlatform().daemon()::start))
            .toList();
    try {
      awaitThat("the threads are at work", () -> terminals.subscribers.size() > 100);
      ending.run();
    } finally {
      terminals.ended.set(true);
    }
    threads.forEach(CompletableFuture::join);

    awaitThat(
        "every subscriber has ended",
        () -> terminals.subscribers.stream().allMatch(each -> each.signals.get() > 0));
    assertThat(terminals.subscribers).allMatch(each -> each.signals.get() == 1);
  }

  private void subscribe(Gate gate) {
    for (int i = 0, late = 0; late < AFTER_THE_END && i < MOST_PER_THREAD; i++) {
      late += ended.get() ? 1 : 0;
      Counting subscriber = new Counting();
      subscribers.add(subscriber);
      operation(gate, i).subscribe(subscriber);
      LockSupport.parkNanos(10_000);
    }
  }

  private static Publisher<?> operation(Gate gate, int i) {
    return switch (i % 7) {
      case 0 -> gate.receive(i);
      case 1 -> gate.receiveOne(i);
      case 2 -> gate.send(i, new byte[8]);
      case 3 -> gate.send(i, new byte[20_000]);
      case 4 -> gate.send(i, Flux.<byte[]>never());
      case 5 -> gate.flush();
      default -> gate.onClose();
    };
  }

  /** Not one of Reactor's own subscribers, which would hide a second signal. */
  private static final class Counting implements CoreSubscriber<Object> {
    final AtomicInteger signals = new AtomicInteger();

    @Override
    public void onSubscribe(Subscription subscription) {
      subscription.request(Long.MAX_VALUE);
    }

    @Override
    public void onNext(Object value) {}

    @Override
    public void onError(Throwable error) {
      signals.incrementAndGet();
    }

    @Override
    public void onComplete() {
      signals.incrementAndGet();
    }
  }
}
