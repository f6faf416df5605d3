package io.nm4j.probe;

import io.nm4j.core.counter.Wait;
import io.nm4j.core.gate.GateCore;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One gate over the looks of a {@link Census}, whose thread owns it. */
final class GateWatch {
  private static final String SENT = "messages.sent";
  private static final String RECEIVED = "messages.received";

  private final GateCore gate;
  private long sent;
  private long received;
  private boolean looked;
  private List<Wait> stalls = List.of();
  private List<Wait> receives = List.of();

  /** A tag that sends stays the same one when its reason for waiting changes. */
  private record Flow(boolean inbound, int space, long tag) {
    Flow(Wait wait) {
      this(wait.kind() == Wait.Kind.UNWANTED, wait.space(), wait.tag());
    }
  }

  GateWatch(GateCore gate) {
    this.gate = gate;
    count();
  }

  /** Reads the message counts. The second time leaves how much they have grown. */
  void count() {
    Map<String, Long> counters = gate.counters().snapshot();
    sent = counters.getOrDefault(SENT, 0L) - sent;
    received = counters.getOrDefault(RECEIVED, 0L) - received;
  }

  /** Only in the loop. */
  List<Wait> look() {
    List<Wait> waits = new ArrayList<>();
    gate.outbox().waits(waits::add);
    gate.inbox().waits(waits::add);
    return waits;
  }

  void saw(List<Wait> waits) {
    Set<Flow> suspects = stalls.stream().map(Flow::new).collect(Collectors.toSet());
    receives = waits.stream().filter(Waits::isReceive).toList();
    stalls =
        waits.stream()
            .filter(
                wait -> !Waits.isReceive(wait) && (!looked || suspects.contains(new Flow(wait))))
            .toList();
    looked = true;
  }

  boolean isStalled() {
    return !stalls.isEmpty();
  }

  long messagesLately() {
    return sent + received;
  }

  Status.Gate report(List<Wait> anyGate) {
    List<Wait> takers = Stream.concat(receives.stream(), anyGate.stream()).toList();
    List<Status.Stall> largest =
        stalls.stream()
            .sorted(Comparator.comparingLong(Wait::bytes).reversed().thenComparingLong(Wait::tag))
            .limit(Status.Some.MOST)
            .map(wait -> Waits.stall(wait, takers))
            .toList();
    return new Status.Gate(
        gate.peer().toString(),
        gate.driver(),
        gate.ended().isDone() ? gate.ended().join().message() : "",
        gate.unusedDrivers(),
        gate.counters().snapshot(),
        sent,
        received,
        new Status.Some<>(largest, stalls.size()),
        Waits.receives(receives));
  }
}
