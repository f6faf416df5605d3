package io.nm4j.ibverbs;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.driver.Driver;
import io.nm4j.core.driver.DriverHost;
import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.log.Log;
import io.nm4j.core.setting.EngineSettings;
import io.nm4j.srq.CompletionPump;
import io.nm4j.srq.ReceivePool;
import io.nm4j.udconnect.connect.Connector;
import io.nm4j.udconnect.connect.RefusedException;
import io.nm4j.udconnect.connect.Rejection;
import io.nm4j.udconnect.datagram.ContextAddress;
import io.nm4j.udconnect.datagram.UdEndpoint;
import io.nm4j.udconnect.mad.Management;
import io.nm4j.udconnect.query.NodeInfo;
import io.nm4j.udconnect.query.Queries;
import io.nm4j.verbs.Completions;
import io.nm4j.verbs.Device;
import io.nm4j.verbs.Gid;
import io.nm4j.verbs.ProtectionDomain;
import io.nm4j.verbs.Verbs;
import io.nm4j.verbs.VerbsException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Everything that a node has on one port of one HCA. Owned by the engine.
 *
 * <pre>
 * HcaContext
 * ├─ Device, ProtectionDomain, PortConfig, RegisteredMemory
 * ├─ UdEndpoint → Management → Connector, Queries
 * ├─ VectorConnect
 * ├─ RcLinkTable → RcLink → SendQueue → SendPool
 * └─ ReceivePool, CompletionPump, AsyncEvents
 * </pre>
 *
 * <p>Datagrams, sends and receives share one completion queue, so an idle cycle costs one poll.
 */
final class HcaContext implements RcLinkTable.Owner, AutoCloseable {
  private static final Log PORT_FAILED = Log.error();

  private final DriverHost host;
  private final Driver driver;
  private final CloseStack cleanup = new CloseStack();
  private final CompletionPump.Handler dispatch = this::completed;
  private final Device device;
  private final PortConfig port;
  private final PoolSizes sizes;
  private final CompletionPump pump;
  private final AsyncEvents events;
  private final UdEndpoint endpoint;
  private final int endpointNumber;
  private final Management management;
  private final RcLinkTable connections;
  private final VectorConnect vector;
  private final Connector<RcLink> connector;
  private final Queries queries;
  private final PortAddress address;

  private @Nullable String failure;

  /** Opens a port. {@code ports} says how many contexts share the locked-memory limit. */
  HcaContext(
      DriverHost host, Driver driver, Verbs verbs, PortName name, boolean software, int ports)
      throws UnusableException {
    this.host = host;
    this.driver = driver;
    var timing = new KeepaliveTiming(host.settings().get(EngineSettings.PEER_TIMEOUT).toNanos());
    Counter registered = host.counters().counter("ibverbs.registered.bytes");
    try {
      device = cleanup.add(verbs.open(name.device()));
      port = new PortConfig(device, name.number(), host.settings());
      ProtectionDomain domain = cleanup.add(device.createProtectionDomain());
      RegisteredMemory memory =
          cleanup.add(RegisteredMemory.register(device, domain, host.settings(), ports));
      sizes = memory.sizes();
      int entries = sizes.completions();
      pump = cleanup.add(new CompletionPump(host.descriptors(), host.counters(), device, entries));
      ReceivePool receives =
          cleanup.add(ReceivePool.open(host.counters(), device, domain, memory.receives()));
      OverflowBuffers overflow = cleanup.add(new OverflowBuffers(domain, registered));
      SendPool sends = new SendPool(host.counters(), device, memory.sends(), sizes, overflow);
      RcQueuePairs queuePairs =
          new RcQueuePairs(
              domain, device.limits(), port, pump.queue(), receives, sizes.sendDepth(), timing);
      connections =
          cleanup.add(
              new RcLinkTable(host, this, sizes, queuePairs, sends, receives, pump, timing));
      endpoint =
          cleanup.add(new UdEndpoint(host, device, domain, port, pump.queue(), memory.datagrams()));
      events = cleanup.add(new AsyncEvents(host, device, port, connections, receives, this::fail));
    } catch (VerbsException e) {
      cleanup.close();
      String remedy =
          e.errno() == VerbsException.ENOMEM
              ? "; if the locked-memory limit is low, " + RegisteredMemory.REMEDY
              : "";
      throw new UnusableException("cannot use port " + name + ": " + e.getMessage() + remedy, e);
    } catch (UnusableException | RuntimeException | OutOfMemoryError e) {
      cleanup.close();
      throw e;
    }
    endpointNumber = endpoint.address().queuePair();
    management = cleanup.add(new Management(host, endpoint));

    vector = cleanup.add(new VectorConnect(host.timers(), connections));
    connector = cleanup.add(new Connector<>(host, management, vector::spareOrNew));
    queries = new Queries(management, this::info, () -> device.counters(name.number()));
    address =
        new PortAddress(port.fabric(software), endpoint.address(), management.key(), List.of());
    registered.add(sizes.registeredBytes());
    cleanup.add(() -> registered.add(-sizes.registeredBytes()));
  }

  PortAddress address() {
    return address;
  }

  PortAddress wideAddress(int rank, int size, int limit) {
    return new PortAddress(
        address.fabric(), address.context(), address.key(), vector.prepare(rank, size, limit));
  }

  void preconnect(int peerRank, PortAddress remote) throws UnusableException {
    vector.preconnect(peerRank, remote);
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

  OwnPort describe() {
    return new OwnPort(info(), () -> device.counters(port.number()));
  }

  Queries queries() {
    return queries;
  }

  int poll() {
    assert host.isEngineThread();
    try {
      return failure == null ? pump.poll(dispatch) + connections.poll() : 0;
    } catch (VerbsException e) {
      fail(String.valueOf(e.getMessage()));
      return 1;
    }
  }

  boolean arm() {
    try {
      return failure != null || (!connections.hasWork() && pump.arm());
    } catch (VerbsException e) {
      host.timers().timer(() -> fail(String.valueOf(e.getMessage()))).setIn(0);
      return false;
    }
  }

  boolean settled() {
    return connections.settled();
  }

  @Override
  public Gid gid() {
    return address.context().gid();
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
    failure = "the node is closed";
    cleanup.close();
  }

  @Override
  public String toString() {
    return "%s with GID index %d, %s".formatted(port.name(), port.gidIndex(), address);
  }

  private void completed(Completions batch, int index) {
    int queuePair = batch.queuePair(index);
    if (queuePair != endpointNumber) {
      connections.completed(batch, index, queuePair);
      return;
    }
    byte[] datagram = endpoint.completed(batch, index);
    if (datagram != null) {
      management.received(datagram);
    }
  }

  /** Stops using the port permanently. The node's other ports and drivers continue. */
  private void fail(String reason) {
    if (failure == null) {
      failure = "RDMA port " + port.name() + " failed: " + reason;
      PORT_FAILED.log("{}", failure);
      // A device that was removed leaves its descriptors readable for ever.
      events.close();
      pump.unwatchChannel();
      connections.failAll(failure);
      management.close();
    }
  }

  private NodeInfo info() {
    return new NodeInfo(
        device.name(),
        device.guid(),
        port.number(),
        connections.size(),
        sizes.peers(),
        sizes.registeredBytes());
  }
}
