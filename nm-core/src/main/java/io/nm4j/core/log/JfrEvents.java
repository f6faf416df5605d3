package io.nm4j.core.log;

import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import jdk.jfr.Throttle;

/**
 * The JFR event types. Only {@link Trace} uses this class, and only once JFR is running. Types that
 * can occur for every message are throttled, so that they do not crowd the rest out of a recording.
 */
final class JfrEvents {
  private static final String RATE = "1000/s";

  private JfrEvents() {}

  static Span gate(Object node, String kind, Object peer, String driver, String address) {
    Gate event = new Gate();
    if (!event.isEnabled()) {
      return Span.NONE;
    }
    event.node = node.toString();
    event.kind = kind;
    event.peer = peer.toString();
    event.driver = driver;
    event.address = address;
    return reason -> {
      event.reason = reason;
      event.commit();
    };
  }

  static Span creditStall(Object peer, long tag) {
    CreditStall event = new CreditStall();
    if (!event.isEnabled()) {
      return Span.NONE;
    }
    event.peer = peer.toString();
    event.tag = tag;
    event.begin();
    return _ -> event.commit();
  }

  static Span blocked(Object node, String thread) {
    EngineBlocked event = new EngineBlocked();
    if (!event.isEnabled()) {
      return Span.NONE;
    }
    event.node = node.toString();
    event.blockedThread = thread;
    event.begin();
    return stack -> {
      event.blockedAt = stack;
      event.commit();
    };
  }

  static Span rendezvous(Object peer, long tag, long bytes) {
    Rendezvous event = new Rendezvous();
    if (!event.isEnabled()) {
      return Span.NONE;
    }
    event.peer = peer.toString();
    event.tag = tag;
    event.bytes = bytes;
    event.begin();
    return outcome -> {
      event.outcome = outcome;
      event.commit();
    };
  }

  static Span collective(String call, long sequence, int rank, int size) {
    Collective event = new Collective();
    if (!event.isEnabled()) {
      return Span.NONE;
    }
    event.call = call;
    event.sequence = sequence;
    event.rank = rank;
    event.size = size;
    event.begin();
    return outcome -> {
      event.outcome = outcome;
      event.commit();
    };
  }

  @Name("nm4j.Gate")
  @Label("Gate")
  @Description("A gate connected, fell back to a slower driver, closed, or was lost or refused")
  @Category("nm4j")
  @StackTrace(false)
  static final class Gate extends Event {
    String node = "";
    String kind = "";
    String peer = "";
    String driver = "";
    String address = "";
    String reason = "";
  }

  @Name("nm4j.CreditStall")
  @Label("Credit Stall")
  @Description("At least one tag of a gate waited for credit")
  @Category("nm4j")
  @StackTrace(false)
  @Throttle(RATE)
  static final class CreditStall extends Event {
    String peer = "";
    long tag;
  }

  @Name("nm4j.EngineBlocked")
  @Label("Engine Blocked")
  @Description("A callback blocked the engine; this begins when watchdog.threshold has passed")
  @Category("nm4j")
  @StackTrace(false)
  static final class EngineBlocked extends Event {
    String node = "";
    String blockedThread = "";
    String blockedAt = "";
  }

  @Name("nm4j.Rendezvous")
  @Label("Rendezvous")
  @Description("A message, from its offer until the receiver's last reply")
  @Category("nm4j")
  @StackTrace(false)
  @Throttle(RATE)
  static final class Rendezvous extends Event {
    String peer = "";
    long tag;
    @DataAmount long bytes;
    String outcome = "";
  }

  @Name("nm4j.Collective")
  @Label("Collective")
  @Description("One rank's part in a collective call")
  @Category("nm4j")
  @StackTrace(false)
  @Throttle(RATE)
  static final class Collective extends Event {
    String call = "";
    long sequence;
    int rank;
    int size;
    String outcome = "";
  }
}
