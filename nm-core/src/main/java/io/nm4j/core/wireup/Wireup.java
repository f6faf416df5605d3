package io.nm4j.core.wireup;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.driver.Driver;
import io.nm4j.core.driver.HalfOpenTable;
import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.gate.Connector;
import io.nm4j.core.gate.GateContext;
import io.nm4j.core.gate.GateEndpoint;
import io.nm4j.core.gate.GateRails;
import io.nm4j.core.gate.GateTable;
import io.nm4j.core.log.Log;
import io.nm4j.core.rail.RailSet;
import io.nm4j.core.spi.ConnectFailure;
import io.nm4j.core.wire.Contact;
import io.nm4j.core.wire.NodeId;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Connects a node's gates. It dials their peers, and runs the handshake on the links that peers
 * dial. Owned by the engine.
 */
public final class Wireup implements Connector {
  private static final Log CANNOT_PRECONNECT = Log.warning();
  private static final Log DROPPED = Log.debug();
  private static final int MAX_HALF_OPEN = 1024;

  public final GateTable gates;

  final GateContext node;
  final AccessToken token;
  final DialQueue dials;

  /** Null if the node has no fixed address. */
  @Nullable BootstrapServer bootstrap;

  private final Map<NodeId, LookupLink> lookupLinks = new HashMap<>();
  private final HalfOpenTable<Handshake> halfOpen;
  private final Counter refused;

  public Wireup(GateContext node, byte[] token, int gateLimit) {
    this.node = node;
    this.token = new AccessToken(token);
    dials = new DialQueue(node.loop().timers());
    gates = new GateTable(node, this, gateLimit);
    refused = node.counters().counter("links.refused");
    halfOpen =
        new HalfOpenTable<>(
            node.loop().timers(),
            MAX_HALF_OPEN,
            node.peerTimeout().toNanos(),
            handshake -> handshake.fail("it did not finish the handshake", false));
  }

  /** Gives a contact to whoever proves a secret. Only before the loop is driven. */
  public void serveFixedAddress(BootstrapServer.Secrets secrets, Contact contact) {
    bootstrap = new BootstrapServer(node, secrets, contact);
  }

  @Override
  public Attempt newAttempt(GateEndpoint gate, Contact peer) {
    return new Dialler(this, gate, peer);
  }

  @Override
  public RailSet.Dialler newRailDialler(GateRails gate, Contact peer) {
    return new RailDialler(node, gate, peer);
  }

  /** Starts the handshake on a link that a peer dialled. Null once the last gate has closed. */
  public @Nullable LinkListener accept(String driver, Link link) {
    if (gates.isClosed() && gates.isEmpty()) {
      return null;
    }
    Handshake handshake = new Handshake(this, driver, null, this::rejected);
    halfOpen.add(handshake, () -> {});
    handshake.attach(link);
    handshake.connected();
    return handshake;
  }

  /**
   * The same for a socket that the application has accepted. Its caller is given a contact of its
   * own if it proves a secret. Otherwise {@code onRefusal} runs.
   */
  public @Nullable LinkListener acceptCaller(
      String driver,
      Link link,
      BootstrapServer.Secrets secrets,
      Contact contact,
      Runnable onRefusal) {
    if (gates.isClosed()) {
      return null;
    }
    Handshake handshake =
        new Handshake(
            this,
            driver,
            null,
            (failed, reason, cause, retry) -> {
              rejected(failed, reason, cause, retry);
              if (!failed.hasGivenUrl()) {
                onRefusal.run();
              }
            });
    handshake.answerLookUpWith(new BootstrapServer(node, secrets, contact));
    halfOpen.addBeyondLimit(handshake, () -> {});
    handshake.attach(link);
    handshake.connected();
    return handshake;
  }

  /** Prepares a link to another rank, on the driver that dialling would choose. */
  public void preconnect(int peerRank, Contact peer) {
    for (Driver driver : node.drivers()) {
      byte[] address = peer.address(driver.name());
      if (address != null && reaches(driver, address)) {
        try {
          driver.preconnect(peerRank, address);
        } catch (UnusableException e) {
          String warning = "rank {} will be connected on first use instead: {}";
          CANNOT_PRECONNECT.log(warning, peerRank, e.getMessage());
        }
        return;
      }
    }
  }

  /** Closes the accepted links that have no gate yet. */
  public void close() {
    halfOpen.connections().forEach(Handshake::abandon);
    halfOpen.dropAll();
    lookupLinks.values().forEach(LookupLink::close);
    lookupLinks.clear();
  }

  /** Keeps a link for the dial that should follow its look-up, unless none is needed. */
  void keep(NodeId peer, LookupLink link) {
    if (gates.hasOpenGate(peer) || lookupLinks.putIfAbsent(peer, link) != null) {
      link.close();
      return;
    }
    Runnable expire =
        () -> {
          if (lookupLinks.remove(peer, link)) {
            link.close();
          }
        };
    node.loop().timers().timer(expire).setIn(node.peerTimeout().toNanos() / 2);
  }

  @Nullable LookupLink takeLookupLink(NodeId peer) {
    return lookupLinks.remove(peer);
  }

  boolean isBeingDialledBy(NodeId peer) {
    return halfOpen.connections().stream().anyMatch(link -> peer.equals(link.claimedId()));
  }

  void finished(Handshake handshake) {
    halfOpen.remove(handshake);
  }

  private static boolean reaches(Driver driver, byte[] address) {
    try {
      return !driver.routes(address).isEmpty();
    } catch (UnusableException outOfReach) {
      return false;
    }
  }

  private void rejected(Handshake link, String reason, ConnectFailure.Cause cause, boolean retry) {
    finished(link);
    refused.increment();
    DROPPED.log("dropped a {} link: {}", link.driver, reason);
  }
}
