package io.nm4j.probe;

import io.nm4j.core.Engine;
import io.nm4j.core.counter.Wait;
import io.nm4j.core.gate.GateCore;
import io.nm4j.ibverbs.IbverbsDriver;
import io.nm4j.ibverbs.OwnPort;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * Takes a node's {@link Status}. Owned by one thread that is not the engine's, and which it blocks.
 *
 * <p>A busy tag waits for an instant all the time, so a stall is a wait that is there at each of
 * several looks. The engine only lists the waits, a few gates to a turn.
 */
final class Census {
  private static final int LOOKS = 5;
  private static final Duration BETWEEN_LOOKS = Duration.ofMillis(50);
  private static final int GATES_PER_TURN = 64;

  private static final Comparator<GateWatch> MOST_TELLING_FIRST =
      Comparator.comparing(GateWatch::isStalled)
          .thenComparingLong(GateWatch::messagesLately)
          .reversed();

  private final Engine engine;

  Census(Engine engine) {
    this.engine = engine;
  }

  Status take(Survey survey) throws InterruptedException {
    long began = System.nanoTime();
    List<GateWatch> watches = new ArrayList<>();
    for (GateCore gate : engine.gates()) {
      if (gate.peer().toString().startsWith(survey.peer())) {
        watches.add(new GateWatch(gate));
      }
    }
    List<Wait> anyGate = inLoop(this::anyGateReceives);
    look(watches);
    for (int looks = 1; looks < LOOKS; looks++) {
      Thread.sleep(BETWEEN_LOOKS);
      look(watches.stream().filter(GateWatch::isStalled).toList());
    }
    watches.forEach(GateWatch::count);
    long watched = System.nanoTime() - began;
    return new Status(
        ProcessHandle.current().pid(),
        watched,
        engine.idleDrivers(),
        engine.counters(),
        inLoop(this::ports).stream()
            .map(port -> new Status.Port(port.info(), port.counters().get()))
            .toList(),
        watches.size(),
        (int) watches.stream().filter(GateWatch::isStalled).count(),
        watches.stream()
            .sorted(MOST_TELLING_FIRST)
            .limit(survey.gates())
            .map(watch -> watch.report(anyGate))
            .toList(),
        Waits.receives(anyGate));
  }

  private void look(List<GateWatch> watches) {
    for (int from = 0; from < watches.size(); from += GATES_PER_TURN) {
      List<GateWatch> turn = watches.subList(from, Math.min(watches.size(), from + GATES_PER_TURN));
      List<List<Wait>> seen = inLoop(() -> turn.stream().map(GateWatch::look).toList());
      for (int i = 0; i < turn.size(); i++) {
        turn.get(i).saw(seen.get(i));
      }
    }
  }

  private List<Wait> anyGateReceives() {
    List<Wait> waits = new ArrayList<>();
    engine.matcher().waits(waits::add);
    return waits;
  }

  private List<OwnPort> ports() {
    return engine.driver("ibverbs") instanceof IbverbsDriver driver ? driver.ports() : List.of();
  }

  private <T> T inLoop(Supplier<T> task) {
    return CompletableFuture.supplyAsync(task, engine.loop()::submit).join();
  }
}
