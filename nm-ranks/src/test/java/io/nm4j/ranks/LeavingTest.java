package io.nm4j.ranks;

import static io.nm4j.ranks.LocalJob.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.NodeConfig;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A rank that has done its part may leave at once. Rank 0's engine is paused meanwhile, so that it
 * finds rank 1's last frames and the close of its world in one poll.
 */
class LeavingTest {
  /** One poll of this driver reads all that has come. */
  private static final NodeConfig TCP = NodeConfig.defaults().with("drivers", "tcp");

  @ParameterizedTest
  @ValueSource(ints = {1, 10_000})
  void whatCameJustBeforeTheWorldClosedIsReceived(int length) {
    try (var job = new LocalJob(2, TCP)) {
      List<World> split = job.run(world -> world.split(0, 0).block());
      var closed = new CompletableFuture<Boolean>();
      // The first is not wanted yet, so the others wait in the inbox until there is demand.
      var first = split.get(0).broadcast(null, 1);
      var later = List.of(split.get(0).broadcast(null, 1), split.get(0).broadcast(null, 1));
      var receiving = later.stream().map(call -> call.toFuture()).toList();
      pauseEngine(job, closed, () -> queryUntilAnswered(job));
      for (int i = 0; i < 3; i++) {
        split.get(1).broadcast(new byte[length], 1).block(PATIENCE);
      }
      split.get(1).close();
      job.world(1).job().loop.execute(() -> closed.complete(true));

      assertThat(receiving)
          .allSatisfy(one -> assertThat(one).succeedsWithin(PATIENCE).isEqualTo(new byte[length]));
      assertThat(first.block(PATIENCE)).hasSize(length);
    }
  }

  @Test
  void aPayloadTakenJustBeforeTheWorldClosedCountsAsSent() {
    try (var job = new LocalJob(2, TCP)) {
      List<World> split = job.run(world -> world.split(0, 0).block());
      var closed = new CompletableFuture<Boolean>();
      var sending = split.get(0).broadcast(new byte[20_000], 0).toFuture();
      split
          .get(1)
          .broadcast(null, 0)
          .doOnNext(_ -> pauseEngine(job, closed, () -> queryUntilAnswered(job)))
          .block(PATIENCE);
      split.get(1).close();
      job.world(1).job().loop.execute(() -> closed.complete(true));

      assertThat(sending).succeedsWithin(PATIENCE);
    }
  }

  @Test
  void whatCameJustBeforeTheNodeClosedIsReceived() {
    try (var job = new LocalJob(2, TCP)) {
      job.run(world -> world.barrier().block());
      var closed = new CompletableFuture<Boolean>();
      var receiving = job.world(0).broadcast(null, 1).toFuture();
      var afterwards = job.world(0).broadcast(null, 1);
      pauseEngine(job, closed, () -> {});
      job.world(1).broadcast(new byte[10_000], 1).block(PATIENCE);
      job.world(1).broadcast(new byte[10_000], 1).block(PATIENCE);
      var _ = job.world(1).job().endpoint(0).ended().thenRun(() -> closed.complete(true));
      job.world(1).close();

      assertThat(receiving).succeedsWithin(PATIENCE).isEqualTo(new byte[10_000]);
      assertThat(afterwards.block(PATIENCE)).hasSize(10_000);
    }
  }

  /** Returns once rank 0's engine has stopped polling. It runs the task before it polls again. */
  private static void pauseEngine(LocalJob job, CompletableFuture<?> until, Runnable task) {
    var paused = new CompletableFuture<Boolean>();
    job.world(0)
        .job()
        .loop
        .submit(
            () -> {
              paused.complete(true);
              await(until);
              task.run();
            });
    await(paused);
  }

  /** In rank 0's engine. */
  private static void queryUntilAnswered(LocalJob job) {
    Job waiting = job.world(0).job();
    Job leaving = job.world(1).job();
    long before = sent(waiting, 1);
    long answers = smallSent(leaving);
    for (int i = 0; i < 1024 && sent(waiting, 1) == before; i++) {
      waiting.watchdog.checkPending();
    }
    long due = answers + sent(waiting, 1) - before;
    long start = System.nanoTime();
    while (smallSent(leaving) < due && System.nanoTime() - start < PATIENCE.toNanos()) {
      Thread.onSpinWait();
    }
  }

  private static long smallSent(Job leaving) {
    return await(CompletableFuture.supplyAsync(() -> sent(leaving, 0), leaving.loop::submit));
  }

  private static long sent(Job from, int to) {
    return from.endpoint(to).counters().counter("messages.sent").get();
  }

  private static <T> T await(CompletableFuture<T> future) {
    return future.orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS).join();
  }
}
