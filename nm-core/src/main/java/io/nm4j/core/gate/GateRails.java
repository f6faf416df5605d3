package io.nm4j.core.gate;

import io.nm4j.core.counter.Counters;
import io.nm4j.core.protocol.GateProtocols;
import io.nm4j.core.rail.RailSet;
import io.nm4j.core.rail.RailTerms;
import io.nm4j.core.spi.RailStatus;
import io.nm4j.core.wire.Contact;
import io.nm4j.core.wire.MalformedException;
import org.jspecify.annotations.Nullable;

/** Joins a gate to its {@link RailSet}, and holds what a new rail needs. Owned by the engine. */
public final class GateRails implements RailSet.Owner {
  public final RailSet set;

  private final GateTable table;
  private final GateEndpoint gate;
  private final GateProtocols protocols;
  private final GateReporter reporter;
  private final byte[] key;
  private RailSet.@Nullable Dialler dialler;

  GateRails(
      GateTable table,
      GateEndpoint gate,
      GateProtocols protocols,
      GateReporter reporter,
      ChosenLink first) {
    this.table = table;
    this.gate = gate;
    this.protocols = protocols;
    this.reporter = reporter;
    key = first.railKey();
    GateContext node = table.context;
    RailTerms terms =
        new RailTerms(0, first.driver(), node.rankOf(first.driver()), 0, RailTerms.MAX_RAILS);
    set =
        new RailSet(node.rails(), this, node.id().compareTo(gate.peer()) < 0, first.link(), terms);
  }

  /** The secret that only the two ends of this gate have agreed on. */
  public byte[] key() {
    return key.clone();
  }

  @Override
  public Counters counters() {
    return gate.counters();
  }

  @Override
  public void flush() {
    protocols.writer.flush();
  }

  @Override
  public void protocolError(MalformedException error) {
    gate.protocolError(error);
  }

  @Override
  public RailSet.@Nullable Dialler dialler() {
    Contact peer = gate.knownContact;
    if (dialler == null && peer != null) {
      dialler = table.connector.newRailDialler(this, peer);
    }
    return dialler;
  }

  @Override
  public void railsChanged() {
    protocols.rma.railsChanged();
  }

  @Override
  public void quickestChanged(RailStatus rail, boolean worse) {
    String before = gate.driver();
    gate.driverChanged(rail.driver(), worse ? "its rails have failed" : null);
    reporter.moved(rail, worse ? before + ": its rails have failed" : "");
  }

  @Override
  public void railLost(RailStatus rail, String reason) {
    reporter.railLost(rail, reason);
  }

  @Override
  public void railRestored(RailStatus rail) {
    reporter.railRestored(rail);
  }

  void stopDialling() {
    if (dialler != null) {
      dialler.stop();
    }
  }
}
