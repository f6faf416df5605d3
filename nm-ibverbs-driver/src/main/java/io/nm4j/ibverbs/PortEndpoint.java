package io.nm4j.ibverbs;

import io.nm4j.core.driver.Driver;
import io.nm4j.core.driver.DriverHost;
import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.udconnect.connect.Connector;
import io.nm4j.udconnect.connect.RefusedException;
import io.nm4j.udconnect.connect.Rejection;
import io.nm4j.udconnect.datagram.ContextAddress;
import io.nm4j.udconnect.datagram.UdEndpoint;
import io.nm4j.udconnect.mad.Management;
import io.nm4j.udconnect.query.Queries;
import io.nm4j.verbs.Completions;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where peers connect to a context: a UD endpoint at one GID and in one partition, with its
 * connection manager and its vector of connections. Owned by the engine.
 */
final class PortEndpoint implements RcLinkTable.Owner, AutoCloseable {
  final VectorConnect vector;
  final Queries queries;
  final boolean onOwnNumaNode;
  private final DriverHost host;
  private final Driver driver;
  private final PortConfig port;
  private final UdEndpoint datagrams;
  private final Management management;
  private final Connector<RcLink> connector;
  private final PortAddress address;
  private @Nullable String failure;

  PortEndpoint(HcaContext context, PortConfig port, UdEndpoint datagrams) {
    host = context.host;
    driver = context.driver;
    onOwnNumaNode = context.port.onOwnNumaNode();
    this.port = port;
    this.datagrams = datagrams;
    management = new Management(host, datagrams);
    vector = new VectorConnect(host.timers(), () -> context.connections.open(this));
    connector = new Connector<>(host, management, vector::spareOrNew);
    queries = new Queries(management, context::info, context::counters);
    address =
        new PortAddress(
            port.fabric(context.software),
            datagrams.address(),
            management.key(),
            port.port.bitsPerSecond(),
            !port.key.isFullMember(),
            List.of());
  }

  PortAddress address() {
    return address;
  }

  Link dial(ContextAddress remote, LinkListener listener) throws UnusableException {
    assert host.isEngineThread();
    if (failure != null) {
      throw new UnusableException(failure);
    }
    PendingRcLink dial = new PendingRcLink(listener);
    if (!vector.dial(remote, dial)) {
      try {
        dial.onCancel(connector.dial(remote, dial));
      } catch (RefusedException e) {
        throw new UnusableException(e.getMessage(), e);
      }
    }
    return dial;
  }

  /** Takes a completion of its UD queue pair. */
  void completed(Completions batch, int index) {
    byte[] datagram = datagrams.completed(batch, index);
    if (datagram != null) {
      management.received(datagram);
    }
  }

  /** Sends and dials no more. Comes before the port's connections are failed. */
  void stop(String reason) {
    failure = reason;
    datagrams.stop();
  }

  /** Fails the handshakes and queries that are under way. */
  void cancelTransactions() {
    management.close();
  }

  @Override
  public PortConfig port() {
    return port;
  }

  @Override
  public void firstPacket(RcLink link) {
    connector.firstPacketReceived(link.info().queuePair());
    vector.activate(link);
  }

  @Override
  public @Nullable LinkListener offer(RcLink link) {
    try {
      return host.accept(driver, link);
    } catch (OutOfMemoryError e) {
      // Only this caller is turned away.
      return null;
    }
  }

  @Override
  public void draining(RcLink link, @Nullable Rejection tellPeer) {
    connector.release(link.info().queuePair(), failure == null ? tellPeer : null);
    vector.forget(link);
  }

  @Override
  public void close() {
    stop("the node is closed");
    connector.close();
    vector.close();
    management.close();
  }

  @Override
  public String toString() {
    return "%s with GID index %d, %s".formatted(port.name, port.gid().index(), address);
  }
}
