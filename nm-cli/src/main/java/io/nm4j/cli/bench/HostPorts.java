package io.nm4j.cli.bench;

import io.nm4j.cli.report.Amounts;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.setting.Settings;
import io.nm4j.ibverbs.PortListing;
import io.nm4j.verbs.GidEntry;
import io.nm4j.verbs.Port;
import java.util.ArrayList;
import java.util.List;

/**
 * What one host tells the other for a report. It travels as JSON, and holds no setting but those
 * that start with {@code ib.}.
 *
 * @param facts lines for the report
 */
record HostPorts(List<String> facts, List<Usable> ports, boolean hasPerftest) {
  /**
   * A port that a node would use.
   *
   * @param setting the value of {@code ib.device} that chooses it
   */
  record Usable(
      String setting, String device, int number, boolean roce, long bitsPerSecond, int gidIndex) {}

  static HostPorts here(Settings settings) {
    List<String> facts = new ArrayList<>();
    facts.add(
        "%s %s on %s, %d processors, Java %s"
            .formatted(
                System.getProperty("os.name"),
                System.getProperty("os.version"),
                System.getProperty("os.arch"),
                Runtime.getRuntime().availableProcessors(),
                Runtime.version()));
    settings.given().entrySet().stream()
        .filter(it -> it.getKey().startsWith("ib."))
        .map(Object::toString)
        .sorted()
        .forEach(facts::add);
    List<Usable> ports = new ArrayList<>();
    try {
      PortListing listing = PortListing.query(settings);
      long limit = listing.lockedMemoryLimit();
      facts.add("locked-memory limit: " + (limit == Long.MAX_VALUE ? "none" : Amounts.size(limit)));
      facts.addAll(listing.unopened().values());
      for (PortListing.Entry entry : listing.ports()) {
        facts.add(describe(entry));
        if (entry.inUse()) {
          ports.add(
              usable(
                  entry,
                  listing.software()
                      ? settings.given().getOrDefault("ib.device", "soft")
                      : entry.name()));
        }
      }
      return new HostPorts(facts, ports, !listing.software() && Perftest.isInstalled());
    } catch (UnusableException e) {
      facts.add(String.valueOf(e.getMessage()));
      return new HostPorts(facts, ports, false);
    }
  }

  private static String describe(PortListing.Entry entry) {
    Port port = entry.port();
    String verdict =
        entry.inUse()
            ? "GIDs " + chosen(entry).stream().map(GidEntry::gid).toList()
            : "not used: " + (entry.wanted() ? entry.obstacle() : "ib.device leaves it out");
    return "%s: %s, %s, MTU %d%s; %s"
        .formatted(
            entry.name(),
            port.state(),
            port.linkLayer(),
            port.mtu(),
            port.needsGrh() ? ", needs a GRH" : "",
            verdict);
  }

  private static Usable usable(PortListing.Entry entry, String setting) {
    GidEntry gid = chosen(entry).getFirst();
    boolean roce = entry.port().linkLayer() == Port.LinkLayer.ETHERNET;
    return new Usable(
        setting, entry.device(), entry.number(), roce, entry.port().bitsPerSecond(), gid.index());
  }

  private static List<GidEntry> chosen(PortListing.Entry entry) {
    return entry.chosenGids().stream()
        .flatMap(index -> entry.gids().stream().filter(gid -> gid.index() == index))
        .toList();
  }
}
