package io.nm4j.cli.bench;

import com.google.gson.Gson;
import com.google.gson.JsonParseException;
import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.NodeConfig;
import io.nm4j.NodeUrl;
import io.nm4j.PeerLostException;
import io.nm4j.bridge.NodeAccess;
import io.nm4j.cli.report.Table;
import io.nm4j.core.log.Log;
import io.nm4j.core.setting.Settings;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;

/**
 * The program behind {@code nm4j report}. The two hosts agree over TCP on each pair of ports, so a
 * pair that fails stops no other. The caller leads, and writes the report.
 */
public final class PortReport {
  private static final long START = 5;

  private final BenchSession control;
  private final Settings settings;
  private final Table table = new Table();
  private final List<String> details = new ArrayList<>();
  private int passed;
  private int failed;

  private PortReport(BenchSession control, Settings settings) {
    this.control = control;
    this.settings = settings;
  }

  /**
   * With no argument it serves. Otherwise they are the URL, the file and the time of a measurement.
   */
  public static void main(String[] arguments) throws InterruptedException {
    try {
      System.exit(run(arguments) ? 0 : 1);
    } catch (IOException
        | PeerLostException
        | IllegalArgumentException
        | IllegalStateException
        | JsonParseException e) {
      System.err.println("nm4j: " + (e instanceof IOException ? e : e.getMessage()));
      System.exit(1);
    }
  }

  /** As {@link #main}. Returns whether some pair passed, and none that connected failed. */
  public static boolean run(String... arguments) throws IOException, InterruptedException {
    NodeConfig config = NodeConfig.defaults().with("drivers", "tcp");
    boolean leads = arguments.length > 0;
    boolean everywhere = !leads && !NodeAccess.get().isSet(config, "tcp.address");
    try (Node node = Node.open(everywhere ? config.with("tcp.address", "*") : config)) {
      Settings settings = NodeAccess.get().settings(config);
      if (!leads) {
        System.out.println(node.url().encode());
        System.err.println("On the other host, run \"nm4j report URL\".");
        Gate caller = Objects.requireNonNull(node.receiveOne(START).block()).source();
        var _ =
            new PortReport(new BenchSession(node, caller, false, null), settings)
                .check(Duration.ZERO);
        return true;
      }
      // First, so that a file which cannot be written wastes no measurement.
      Path file = Files.writeString(Path.of(arguments[1]), "");
      Gate server = node.gate(NodeUrl.parse(arguments[0]));
      server.send(START, new byte[0]).block();
      PortReport report = new PortReport(new BenchSession(node, server, true, null), settings);
      List<String> lines =
          report.check(Duration.parse(arguments[2])).stream().map(Log::escape).toList();
      Files.write(file, lines);
      report.table.lines().forEach(line -> System.out.println(Log.escape(line)));
      System.out.println(lines.getLast() + "\nWrote " + file);
      return report.passed > 0 && report.failed == 0;
    }
  }

  private List<String> check(Duration wanted) throws IOException, InterruptedException {
    String theirTime = control.exchange(wanted.toString());
    Duration time = control.leads() ? wanted : Duration.parse(theirTime);
    HostPorts here = HostPorts.here(settings);
    HostPorts there =
        new Gson().fromJson(control.exchange(new Gson().toJson(here)), HostPorts.class);
    table.row(
        "here",
        "there",
        "link Gb/s",
        "result",
        "8 B, us",
        "ib_send_lat",
        "1 MiB, Gb/s",
        "ib_read_bw");
    for (HostPorts.Usable leaders : (control.leads() ? here : there).ports()) {
      for (HostPorts.Usable others : (control.leads() ? there : here).ports()) {
        if (leaders.roce() == others.roce()) {
          checkPair(
              control.leads() ? leaders : others,
              control.leads() ? others : leaders,
              time,
              here.hasPerftest() && there.hasPerftest());
        }
      }
    }
    control.barrier();
    List<String> lines =
        new ArrayList<>(List.of("nm4j report, " + LocalDate.now(ZoneOffset.UTC), "", "Here"));
    here.facts().forEach(fact -> lines.add("  " + fact));
    lines.add("There");
    there.facts().forEach(fact -> lines.add("  " + fact));
    lines.add("");
    lines.addAll(table.lines());
    lines.add("");
    lines.addAll(details);
    lines.add("%d pairs passed, and %d failed. Latency is one way.".formatted(passed, failed));
    return lines;
  }

  private void checkPair(
      HostPorts.Usable own, HostPorts.Usable other, Duration time, boolean perftest)
      throws IOException, InterruptedException {
    PairCheck.Result result =
        new PairCheck(control, own, time)
            .run(NodeConfig.defaults(), settings.given().containsKey("peer.timeout"));
    String theirProblem = control.exchange(result.problem());
    boolean good = result.problem().isEmpty() && theirProblem.isEmpty();
    double latency = Double.NaN;
    double bandwidth = Double.NaN;
    if (good && perftest) {
      InetAddress peer = peerAddress();
      latency = Perftest.LATENCY.run(control, own, peer);
      bandwidth = Perftest.BANDWIDTH.run(control, own, peer);
    }
    passed += good ? 1 : 0;
    failed += !good && result.connected() ? 1 : 0;
    String from = own.device() + ":" + own.number();
    String to = other.device() + ":" + other.number();
    table.row(
        from,
        to,
        figure(Math.min(own.bitsPerSecond(), other.bitsPerSecond()) / 1e9),
        good ? "passed" : result.connected() ? "FAILED" : "no path",
        figure(result.latencyNanos() / 1e3),
        figure(latency),
        figure(result.gigabits()),
        figure(bandwidth));
    details.add(
        "%s to %s: %s"
            .formatted(
                from,
                to,
                good ? result.counters() : result.problem() + " | there: " + theirProblem));
  }

  private InetAddress peerAddress() {
    String address = control.peer().rails().getFirst().remoteAddress();
    return address.equals("loopback")
        ? InetAddress.getLoopbackAddress()
        : InetAddress.ofLiteral(address);
  }

  private static String figure(double value) {
    return value > 0 ? String.format(Locale.ROOT, "%.2f", value) : "-";
  }
}
