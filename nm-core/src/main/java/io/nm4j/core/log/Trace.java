package io.nm4j.core.log;

import java.util.function.Supplier;
import jdk.jfr.FlightRecorder;

/**
 * Emits nm4j's JFR events, from any thread. Until a recording has been made, a call reads one field
 * and loads no event class, since the first of those starts much of JFR. A node or a peer is passed
 * as an object, whose text is made only for an event that is recorded.
 */
public final class Trace {
  private static final boolean HAS_JFR =
      ModuleLayer.boot().findModule("jdk.jfr").filter(Trace.class.getModule()::canRead).isPresent();

  private Trace() {}

  /** Whether a recording may be running, for a caller whose arguments are costly to make. */
  public static boolean isOn() {
    return HAS_JFR && FlightRecorder.isInitialized();
  }

  /** Records a step in a gate's life. */
  public static void gate(
      Object node, String kind, Object peer, String driver, String address, String reason) {
    if (isOn()) {
      begin(() -> JfrEvents.gate(node, kind, peer, driver, address)).end(reason);
    }
  }

  /** Begins the time in which at least one tag of a gate waits for credit. */
  public static Span creditStall(Object peer, long firstTag) {
    return isOn() ? begin(() -> JfrEvents.creditStall(peer, firstTag)) : Span.NONE;
  }

  /** Begins the time in which an engine is known to be blocked. Its outcome is the stack. */
  public static Span blocked(Object node, String thread) {
    return isOn() ? begin(() -> JfrEvents.blocked(node, thread)) : Span.NONE;
  }

  /** Begins a rendezvous, at its sender. */
  public static Span rendezvous(Object peer, long tag, long bytes) {
    return isOn() ? begin(() -> JfrEvents.rendezvous(peer, tag, bytes)) : Span.NONE;
  }

  /** Begins one rank's part in a collective. */
  public static Span collective(String call, long sequence, int rank, int size) {
    return isOn() ? begin(() -> JfrEvents.collective(call, sequence, rank, size)) : Span.NONE;
  }

  private static Span begin(Supplier<Span> event) {
    try {
      return event.get();
    } catch (LinkageError | OutOfMemoryError shortage) {
      return Span.NONE;
    }
  }
}
