package io.nm4j;

import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.NodeEngine;
import io.nm4j.flow.Signals;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

/** The end of a connection, a gate or a node, as its users see it. Safe for any thread. */
final class CloseSignal {
  /** Beyond the engine's own deadline, which a blocked callback would keep it from meeting. */
  private static final long GRACE = 1_000_000_000;

  private final Sinks.One<Failure> sink = Sinks.one();

  /** Tells the subscribers, present and future. Null means an orderly close. */
  void signal(@Nullable Failure why) {
    var _ = why == null ? sink.tryEmitEmpty() : sink.tryEmitValue(why);
  }

  Mono<Void> asMono() {
    return Signals.isolate(
        sink.asMono()
            .flatMap(
                why -> {
                  Throwable error = Failures.ofStream(why);
                  return error == null ? Mono.empty() : Mono.error(error);
                }));
  }

  /**
   * Waits for a close that has been started, unless the caller is a callback. An interrupt does not
   * cut the wait short, since sends depend on it, and is passed on.
   *
   * @throws PeerLostException if completed sends may be lost, and no user knows yet
   */
  static void await(CompletableFuture<@Nullable Failure> closing, NodeEngine engine) {
    if (!mayBlock(engine)) {
      return;
    }
    boolean underWay = !closing.isDone();
    if (!awaitDone(closing, engine.peerTimeout().toNanos() + GRACE)) {
      throw new IllegalStateException(
          "closing did not finish within peer.timeout: a callback is blocking the progress"
              + " thread, and completed sends may not have reached their peers",
          new TimeoutException());
    }
    Failure loss = closing.join();
    if (loss != null && (underWay || !loss.reported())) {
      throw Failures.unchecked(loss);
    }
  }

  /** Waits for peers to release memory, unless the caller is a callback or they take too long. */
  static void awaitBriefly(CompletableFuture<?> release, NodeEngine engine) {
    if (mayBlock(engine)) {
      awaitDone(release, engine.peerTimeout().toNanos());
    }
  }

  static boolean mayBlock(NodeEngine engine) {
    return !engine.isStepped()
        && !engine.executor().inLoop()
        && !Schedulers.isInNonBlockingThread();
  }

  /**
   * Waits through interrupts, and returns false if the time ran out. {@code completeOnTimeout}
   * would start the JDK's timer thread, which keeps its first caller's class loader for good.
   */
  static boolean awaitDone(CompletableFuture<?> future, long nanos) {
    long deadline = System.nanoTime() + nanos;
    boolean interrupted = false;
    try {
      while (true) {
        try {
          future.get(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
          return true;
        } catch (InterruptedException e) {
          interrupted = true;
        } catch (ExecutionException | TimeoutException e) {
          return future.isDone();
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
