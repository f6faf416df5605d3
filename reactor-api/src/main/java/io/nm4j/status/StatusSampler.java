package io.nm4j.status;

import io.nm4j.core.Engine;
import io.nm4j.core.driver.DriverNames;
import io.nm4j.core.spi.Endpoint;
import io.nm4j.core.spi.PendingWait;
import io.nm4j.ibverbs.IbverbsDriver;
import io.nm4j.ibverbs.OwnPort;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.Supplier;

/**
 * Takes a node's {@link Status}. Owned by one thread that is not the engine's, and which it blocks.
 *
 * <p>A busy tag waits for an instant all the time, so a stall is a wait that is there at each of
 * several samples. The engine only lists the waits, for a few gates in each task, so that messages
 * keep moving in between.
 */
@SuppressWarnings("exports") // Only the API makes one.
public final class StatusSampler {
  private static final int SAMPLES = 5;
  private static final Duration SAMPLE_INTERVAL = Duration.ofMillis(50);
  private static final int GATES_PER_TURN = 64;

  private static final Comparator<GateSampler> STALLED_THEN_BUSY =
      Comparator.comparing(GateSampler::isStalled)
          .thenComparingLong(GateSampler::messagesLately)
          .reversed();

  private final Engine engine;

  public StatusSampler(Engine engine) {
    this.engine = engine;
  }

  public Status take(StatusQuery query) throws InterruptedException {
    long began = System.nanoTime();
    List<GateSampler> samplers = new ArrayList<>();
    for (Endpoint gate : engine.gates()) {
      if (gate.peer().toString().startsWith(query.peer())) {
        samplers.add(new GateSampler(gate));
      }
    }
    List<PendingWait> anyGate = inLoop(this::anyGateReceives);
    sample(samplers);
    for (int samples = 1; samples < SAMPLES; samples++) {
      Thread.sleep(SAMPLE_INTERVAL);
      sample(samplers.stream().filter(GateSampler::isStalled).toList());
    }
    samplers.forEach(GateSampler::count);
    long watched = System.nanoTime() - began;
    return new Status(
        ProcessHandle.current().pid(),
        watched,
        engine.idleDrivers(),
        engine.counters(),
        inLoop(this::ports).stream()
            .map(port -> new Status.Port(port.info(), port.counters().get()))
            .toList(),
        samplers.size(),
        (int) samplers.stream().filter(GateSampler::isStalled).count(),
        samplers.stream()
            .sorted(STALLED_THEN_BUSY)
            .limit(query.gates())
            .map(sampler -> sampler.report(anyGate))
            .toList(),
        WaitReports.receives(anyGate),
        inLoop(engine::jobStatus));
  }

  private void sample(List<GateSampler> samplers) throws InterruptedException {
    for (int from = 0; from < samplers.size(); from += GATES_PER_TURN) {
      List<GateSampler> turn =
          samplers.subList(from, Math.min(samplers.size(), from + GATES_PER_TURN));
      List<List<PendingWait>> seen = inLoop(() -> turn.stream().map(GateSampler::sample).toList());
      for (int i = 0; i < turn.size(); i++) {
        turn.get(i).record(seen.get(i));
      }
    }
  }

  private List<PendingWait> anyGateReceives() {
    List<PendingWait> waits = new ArrayList<>();
    engine.reportWaits(waits::add);
    return waits;
  }

  private List<OwnPort> ports() {
    return engine.driver(DriverNames.IBVERBS) instanceof IbverbsDriver driver
        ? driver.ports()
        : List.of();
  }

  private <T> T inLoop(Supplier<T> task) throws InterruptedException {
    try {
      return CompletableFuture.supplyAsync(task, engine.executor()::submit).get();
    } catch (ExecutionException e) {
      throw new IllegalStateException("cannot sample the engine", e.getCause());
    }
  }
}
