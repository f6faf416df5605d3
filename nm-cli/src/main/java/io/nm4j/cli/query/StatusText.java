package io.nm4j.cli.query;

import static io.nm4j.cli.report.Amounts.count;
import static io.nm4j.cli.report.Amounts.size;

import io.nm4j.cli.report.Amounts;
import io.nm4j.cli.report.Table;
import io.nm4j.core.spi.JobStatus;
import io.nm4j.core.spi.RailStatus;
import io.nm4j.status.Status;
import io.nm4j.status.Status.Gate;
import io.nm4j.status.Status.Receive;
import io.nm4j.status.Status.Some;
import io.nm4j.status.Status.Space;
import io.nm4j.status.Status.Stall;
import io.nm4j.status.StatusQuery;
import io.nm4j.udconnect.query.NodeInfo;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** Prints a node's status for people, the stalls first. */
public record StatusText(PrintWriter out, String node, JobStatus job) {
  private static final int WIDTH = 100;

  public void print(Status status, StatusQuery query, String driver) {
    out.printf(
        "node %s, process %d, asked over %s: %s%s, %d stalled%n",
        job.size() == 0 ? node : "%s (rank %d of %d)".formatted(node, job.rank(), job.size()),
        status.pid(),
        driver,
        count(status.matchedGates(), "gate"),
        query.peer().isEmpty() ? "" : " to " + query.peer(),
        status.stalledGates());
    status
        .unusedDrivers()
        .forEach((name, why) -> out.printf("  it does not run %s: %s%n", name, why));
    section("Waiting", job.waits());
    section("Stalled", status.gates().stream().flatMap(gate -> stalls(gate).stream()).toList());
    section("Receives", receives(status));
    section("Gates", gates(status));
    section("Rails", rails(status, !query.peer().isEmpty()));
    if (!query.peer().isEmpty()) {
      status.gates().forEach(this::print);
    }
    section("Counters that are not 0", counters(status.counters()));
    status.ports().forEach(this::print);
  }

  public void print(Status.Port port) {
    NodeInfo info = port.info();
    out.printf(
        "%nPort %s:%d: %d of %d connections, %s registered%n",
        info.device(),
        info.port(),
        info.connections(),
        info.peerLimit(),
        size(info.registeredBytes()));
    counters(port.counters()).forEach(line -> out.println("  " + line));
  }

  private void print(Gate gate) {
    List<String> lines = new ArrayList<>();
    gate.unusedDrivers().forEach((driver, why) -> lines.add("not " + driver + ": " + why));
    lines.addAll(counters(gate.counters()));
    section("Gate to " + peer(gate), lines);
  }

  private String peer(Gate gate) {
    Long rank = job.ranks().get(gate.peer());
    return rank == null ? gate.peer() : "rank %d (%s)".formatted(rank, gate.peer());
  }

  private void section(String title, List<String> lines) {
    if (!lines.isEmpty()) {
      out.printf("%n%s%n", title);
      lines.forEach(line -> out.println("  " + line));
    }
  }

  private List<String> stalls(Gate gate) {
    List<String> lines = new ArrayList<>();
    for (Stall stall : gate.stalls().first()) {
      lines.add(
          "%s %s %s: %s"
              .formatted(
                  name(stall.space(), stall.tag()),
                  stall.reason().isOnPeer() || stall.reason() == Status.Reason.PUBLISHER
                      ? "to"
                      : "from",
                  peer(gate),
                  cause(stall, gate)));
    }
    int more = gate.stalls().total() - lines.size();
    if (more > 0) {
      lines.add("and %d more on the gate to %s".formatted(more, peer(gate)));
    }
    return lines;
  }

  private static String cause(Stall stall, Gate gate) {
    String sends = "waits on the peer with " + count(stall.count(), "send");
    String messages =
        "waits on this node with %s (%s)"
            .formatted(count(stall.count(), "message"), size(stall.bytes()));
    return switch (stall.reason()) {
      case CREDIT ->
          stall.bytes() == 0
              ? sends + ": no credit, as other tags have filled its gate.budget"
              : sends + ": no credit until it receives what it holds";
      case RENDEZVOUS ->
          sends + ": it has not begun to receive a message of " + size(stall.bytes());
      case LINK ->
          sends + (gate.driver().equals("none") ? ": still connecting" : ": the link is full");
      case PUBLISHER ->
          "waits on this node with "
              + count(stall.count(), "send")
              + ": an idle publisher holds the tag; use sendEach, or another tag";
      case NO_RECEIVE -> messages + ": no receive matches";
      case NO_DEMAND -> messages + ": the subscriber has no demand";
    };
  }

  private List<String> receives(Status status) {
    List<String> lines = new ArrayList<>(receives(status.receives(), "any gate"));
    status.gates().forEach(gate -> lines.addAll(receives(gate.receives(), peer(gate))));
    return lines;
  }

  private static List<String> receives(Some<Receive> receives, String source) {
    List<String> lines = new ArrayList<>();
    for (Receive receive : receives.first()) {
      lines.add(
          "%s from %s: %s %s"
              .formatted(
                  pattern(receive),
                  source,
                  count(receive.count(), "receive"),
                  receive.demand() ? "ready for a message" : "without demand"));
    }
    if (receives.total() > lines.size()) {
      lines.add("and %d more from %s".formatted(receives.total() - lines.size(), source));
    }
    return lines;
  }

  private List<String> gates(Status status) {
    if (status.matchedGates() == 0) {
      return List.of();
    }
    Table table =
        new Table()
            .row(
                "peer",
                "driver",
                "sent",
                "received",
                "sent/s",
                "received/s",
                "pending",
                "unread",
                "without credit");
    for (Gate gate : status.gates()) {
      Map<String, Long> counters = gate.counters();
      table.row(
          peer(gate),
          gate.driver(),
          traffic(counters, "sent"),
          traffic(counters, "received"),
          Math.round(gate.sentLately() * 1e9 / status.watchedNanos()),
          Math.round(gate.receivedLately() * 1e9 / status.watchedNanos()),
          counters.getOrDefault("sends.pending", 0L),
          counters.getOrDefault("messages.waiting", 0L),
          stalledTime(counters.getOrDefault("credit.stalled.nanos", 0L)));
    }
    List<String> lines = new ArrayList<>(status.gates().isEmpty() ? List.of() : table.lines());
    for (Gate gate : status.gates()) {
      if (!gate.ended().isEmpty()) {
        lines.add("the gate to %s has ended: %s".formatted(peer(gate), gate.ended()));
      }
    }
    int more = status.matchedGates() - status.gates().size();
    if (more > 0) {
      lines.add("%d not listed; use --gates or --peer".formatted(more));
    }
    return lines;
  }

  /** Unless {@code all} are wanted, it leaves out the gates that have one rail, in use. */
  private List<String> rails(Status status, boolean all) {
    Table table =
        new Table().row("peer", "driver", "from", "to", "state", "sent", "received", "measured");
    boolean any = false;
    for (Gate gate : status.gates()) {
      for (RailStatus rail : gate.rails()) {
        if (all || gate.rails().size() > 1 || rail.state() != RailStatus.State.ACTIVE) {
          any = true;
          table.row(
              peer(gate),
              rail.driver(),
              rail.localAddress(),
              rail.remoteAddress(),
              rail.state().name().toLowerCase(Locale.ROOT),
              size(rail.bytesSent()),
              size(rail.bytesReceived()),
              rail.bytesPerSecond() == 0 ? "" : size(rail.bytesPerSecond()) + "/s");
        }
      }
    }
    return any ? table.lines() : List.of();
  }

  private static String stalledTime(long nanos) {
    return nanos == 0 ? "0" : Amounts.time(Duration.ofNanos(nanos));
  }

  private static String traffic(Map<String, Long> counters, String way) {
    return "%d (%s)"
        .formatted(
            counters.getOrDefault("messages." + way, 0L),
            size(counters.getOrDefault("bytes." + way, 0L)));
  }

  private static List<String> counters(Map<String, Long> counters) {
    List<String> lines = new ArrayList<>();
    for (Map.Entry<String, Long> counter : new TreeMap<>(counters).entrySet()) {
      String word = counter.getKey() + "=" + counter.getValue();
      if (counter.getValue() == 0) {
        continue;
      }
      if (lines.isEmpty() || lines.getLast().length() + word.length() >= WIDTH - 4) {
        lines.add(word);
      } else {
        lines.add(lines.removeLast() + "  " + word);
      }
    }
    return lines;
  }

  private static String pattern(Receive receive) {
    if (receive.mask() == -1) {
      return name(receive.space(), receive.tag());
    }
    return receive.mask() == 0
        ? "any tag"
        : "tags 0x%x under mask 0x%x".formatted(receive.tag(), receive.mask());
  }

  private static String name(Space space, long tag) {
    return switch (space) {
      case USER -> "tag " + tag;
      case CONNECTION -> "connection " + tag;
      case WORLD -> "a collective or a message of a world";
      case INTERNAL -> "the notices of connections";
    };
  }
}
