package io.nm4j.cli.doctor;

import io.nm4j.cli.doctor.Finding.Severity;
import io.nm4j.cli.report.OutputFields;
import io.nm4j.cli.report.Table;
import io.nm4j.core.driver.DriverNames;
import io.nm4j.ibverbs.PortListing;
import io.nm4j.verbs.GidEntry;
import io.nm4j.verbs.Port;
import java.util.ArrayList;
import java.util.List;

/** One RDMA port: its state, its MTU, and its GID table with the entry that a node would use. */
record PortCheck(
    DoctorReport report, SystemFiles system, RequestedDrivers requested, PortListing inventory) {
  private static final int LARGEST_MTU = 4096;

  OutputFields run(PortListing.Entry entry, List<String> lines) {
    Port port = entry.port();
    boolean roce = port.linkLayer() == Port.LinkLayer.ETHERNET;
    String rate = file(entry, "rate");
    lines.add(
        "%s: %s, %s, MTU %d%s%s%s"
            .formatted(
                entry.name(),
                port.state(),
                roce ? "Ethernet" : "InfiniBand, LID " + port.lid(),
                port.mtu(),
                rate.isEmpty() ? "" : ", " + rate,
                inventory.software() ? ", in software" : "",
                entry.wanted() ? "" : "; ib.device leaves it out"));
    Table table = new Table();
    List<OutputFields> gids = new ArrayList<>();
    for (GidEntry gid : entry.gids()) {
      boolean chosen = entry.chosenGids().contains(gid.index());
      String netdev = file(entry, "gid_attrs/ndevs/" + gid.index());
      table.row(
          "  GID " + gid.index(), name(gid.type()), gid.gid(), netdev, chosen ? "<- chosen" : "");
      gids.add(
          new OutputFields()
              .with("index", gid.index())
              .with("type", gid.type())
              .with("gid", gid.gid().toString())
              .with("interface", netdev.isEmpty() ? null : netdev)
              .with("chosen", chosen));
      if (chosen
          && gid.index() == entry.chosenGids().getFirst()
          && roce
          && entry.wanted()
          && !inventory.software()) {
        checkRoce(entry, gid, netdev);
      }
    }
    lines.addAll(table.lines());
    if (entry.wanted() && entry.obstacle() != null) {
      report.add(obstacle(entry, entry.obstacle()));
    }
    return new OutputFields()
        .with("number", entry.number())
        .with("state", port.state())
        .with("linkLayer", port.linkLayer())
        .with("lid", port.lid())
        .with("mtu", port.mtu())
        .with("rate", rate.isEmpty() ? null : rate)
        .with("used", entry.inUse())
        .with("obstacle", entry.obstacle())
        .with("gids", gids);
  }

  private Finding obstacle(PortListing.Entry entry, String obstacle) {
    // Many cards have a second port with no cable.
    boolean unplugged =
        entry.port().state() == Port.State.DOWN
            && inventory.ports().stream().anyMatch(PortListing.Entry::inUse);
    Severity severity =
        unplugged ? Severity.NOTE : requested.severityOfLimitation(DriverNames.IBVERBS);
    if (entry.gids().isEmpty()
        && entry.port().state() == Port.State.ACTIVE
        && system.isContainer()) {
      return new Finding(
          severity,
          "port %s has no GID in this container's network namespace".formatted(entry.name()),
          "start the container with \"--network host\", or give it an interface of that card, with an IP address");
    }
    return Finding.of(severity, obstacle, "set ib.gid to one of those, or to auto");
  }

  private void checkRoce(PortListing.Entry entry, GidEntry gid, String netdev) {
    String named = netdev.isEmpty() ? "its network interface" : netdev;
    if (gid.gid().isLinkLocal() || gid.type() == GidEntry.Type.ROCE_V1) {
      report.add(
          requested.severityOfLimitation(DriverNames.IBVERBS),
          "GID %d of %s is %s, so it reaches only like peers on the same link"
              .formatted(
                  gid.index(), entry.name(), gid.gid().isLinkLocal() ? "link-local" : "RoCE v1"),
          requested.given().contains("ib.gid")
              ? "set ib.gid to auto, or to a routable RoCE v2 entry"
              : "give %s a routable IP address, and enable RoCE v2 on the card".formatted(named));
    }
    if (entry.port().mtu() < LARGEST_MTU) {
      report.add(
          Severity.NOTE,
          "the MTU of %s is %d, and RoCE can use %d"
              .formatted(entry.name(), entry.port().mtu(), LARGEST_MTU),
          "for more bandwidth, give %s, its peers and every switch between an MTU of 4200 or more"
              .formatted(named));
    }
  }

  private String file(PortListing.Entry entry, String name) {
    return inventory.software() ? "" : system.portFile(entry.device(), entry.number(), name);
  }

  private static String name(GidEntry.Type type) {
    return switch (type) {
      case INFINIBAND -> "InfiniBand";
      case ROCE_V1 -> "RoCE v1";
      case ROCE_V2 -> "RoCE v2";
    };
  }
}
