package io.nm4j.status;

import io.nm4j.core.spi.Endpoint;
import io.nm4j.core.spi.PendingWait;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What a {@link StatusSampler} has seen of one gate. Owned by the thread of that sampler. */
final class GateSampler {
  private static final String SENT = "messages.sent";
  private static final String RECEIVED = "messages.received";

  private final Endpoint gate;
  private long sent;
  private long received;
  private boolean sampled;
  private List<PendingWait> stalls = List.of();
  private List<PendingWait> receives = List.of();

  /** Identifies a tag and its direction across samples, even if its reason for waiting changes. */
  private record Flow(boolean inbound, int space, long tag) {
    Flow(PendingWait wait) {
      this(wait.kind() == PendingWait.Kind.UNWANTED, wait.space(), wait.tag());
    }
  }

  GateSampler(Endpoint gate) {
    this.gate = gate;
    count();
  }

  /** Called at the start and at the end, after which the fields hold the messages in between. */
  void count() {
    Map<String, Long> counters = gate.counters().snapshot();
    sent = counters.getOrDefault(SENT, 0L) - sent;
    received = counters.getOrDefault(RECEIVED, 0L) - received;
  }

  /** Lists what waits on the gate now. Only in the loop. */
  List<PendingWait> sample() {
    List<PendingWait> waits = new ArrayList<>();
    gate.reportWaits(waits::add);
    return waits;
  }

  void record(List<PendingWait> waits) {
    Set<Flow> suspects = stalls.stream().map(Flow::new).collect(Collectors.toSet());
    receives = waits.stream().filter(WaitReports::isReceive).toList();
    stalls =
        waits.stream()
            .filter(
                wait ->
                    !WaitReports.isReceive(wait) && (!sampled || suspects.contains(new Flow(wait))))
            .toList();
    sampled = true;
  }

  boolean isStalled() {
    return !stalls.isEmpty();
  }

  long messagesLately() {
    return sent + received;
  }

  Status.Gate report(List<PendingWait> anyGate) {
    List<PendingWait> candidates = Stream.concat(receives.stream(), anyGate.stream()).toList();
    List<Status.Stall> largest =
        stalls.stream()
            .sorted(
                Comparator.comparingLong(PendingWait::bytes)
                    .reversed()
                    .thenComparingLong(PendingWait::tag))
            .limit(Status.Some.MOST)
            .map(wait -> WaitReports.stall(wait, candidates))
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
        WaitReports.receives(receives),
        gate.rails());
  }
}
