package io.nm4j.ibverbs;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.driver.Driver;
import io.nm4j.core.driver.DriverHost;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.log.Log;
import io.nm4j.core.setting.EngineSettings;
import io.nm4j.srq.CompletionPump;
import io.nm4j.srq.ReceivePool;
import io.nm4j.udconnect.datagram.UdEndpoint;
import io.nm4j.udconnect.query.NodeInfo;
import io.nm4j.verbs.Completions;
import io.nm4j.verbs.Device;
import io.nm4j.verbs.ProtectionDomain;
import io.nm4j.verbs.Verbs;
import io.nm4j.verbs.VerbsException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Everything that a node has on one port of one HCA. Owned by the engine.
 *
 * <pre>
 * HcaContext
 * ├─ Device, ProtectionDomain, RegisteredMemory
 * ├─ for each GID and partition, a PortEndpoint
 * │   ├─ UdEndpoint → Management → Connector, Queries
 * │   └─ VectorConnect
 * ├─ RcLinkTable → RcLink → SendQueue → SendPool
 * └─ ReceivePool, CompletionPump, AsyncEvents
 * </pre>
 *
 * <p>Datagrams, sends and receives share one completion queue, so an idle cycle costs one poll.
 */
final class HcaContext implements AutoCloseable {
  private static final Log PORT_FAILED = Log.error();

  final DriverHost host;
  final Driver driver;
  final UsablePort port;
  final boolean software;
  final RcLinkTable connections;

  /** Best first. */
  final List<PortEndpoint> endpoints = new ArrayList<>();

  private final CloseStack cleanup = new CloseStack();
  private final CompletionPump.Handler dispatch = this::completed;
  private final Device device;
  private final RegisteredMemory memory;
  private final CompletionPump pump;
  private final AsyncEvents events;
  private boolean stopped;

  /** Opens a port. {@code ports} says how many contexts share the locked-memory limit. */
  HcaContext(
      DriverHost host, Driver driver, Verbs verbs, PortName name, boolean software, int ports)
      throws UnusableException {
    this.host = host;
    this.driver = driver;
    this.software = software;
    var timing = new KeepaliveTiming(host.settings().get(EngineSettings.PEER_TIMEOUT).toNanos());
    Counter registered = host.counters().counter("ibverbs.registered.bytes");
    try {
      device = cleanup.add(verbs.open(name.device()));
      // Read from this very device: the software HCA has a new address each time that it opens.
      port = UsablePort.of(device, name.number(), host.settings());
      ProtectionDomain domain = cleanup.add(device.createProtectionDomain());
      memory =
          cleanup.add(
              RegisteredMemory.register(device, domain, host.settings(), ports, registered));
      PoolSizes sizes = memory.sizes;
      pump =
          cleanup.add(
              new CompletionPump(host.descriptors(), host.counters(), device, sizes.completions()));
      ReceivePool receives =
          cleanup.add(
              ReceivePool.open(
                  host.counters(),
                  device,
                  domain,
                  memory.receives,
                  sizes.maxReceives(),
                  memory::moreReceives));
      OverflowBuffers overflow = cleanup.add(new OverflowBuffers(domain, registered));
      SendPool sends = new SendPool(host.counters(), device, memory.sends, sizes, overflow);
      var registrar =
          new BufferRegistrar(
              domain, device.limits(), port.name(), IbverbsSettings.ordering(host.settings()));
      RcQueuePairs queuePairs =
          new RcQueuePairs(
              domain,
              device.limits(),
              registrar,
              pump.queue(),
              receives,
              sizes.sendDepth(),
              timing);
      connections =
          cleanup.add(new RcLinkTable(host, sizes, queuePairs, sends, receives, pump, timing));
      openEndpoints(domain);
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
  }

  NodeInfo info() {
    return new NodeInfo(
        device.name(),
        device.guid(),
        port.name().number(),
        connections.size(),
        memory.sizes.peers(),
        memory.bytes());
  }

  /** Reads the device's counters, which may take milliseconds. For any thread. */
  Map<String, Long> counters() {
    return device.counters(port.name().number());
  }

  int poll() {
    assert host.isEngineThread();
    try {
      return stopped ? 0 : connections.returnCredits() + pump.poll(dispatch) + connections.poll();
    } catch (VerbsException e) {
      fail(String.valueOf(e.getMessage()));
      return 1;
    }
  }

  boolean arm() {
    try {
      return stopped || (!connections.hasWork() && pump.arm());
    } catch (VerbsException e) {
      host.timers().timer(() -> fail(String.valueOf(e.getMessage()))).setIn(0);
      return false;
    }
  }

  boolean settled() {
    return connections.settled();
  }

  @Override
  public void close() {
    stopped = true;
    cleanup.close();
  }

  private void openEndpoints(ProtectionDomain domain) throws UnusableException {
    List<PortConfig> configs = port.limitedTo(memory.sizes.datagrams()).configs();
    long bytes = UdEndpoint.poolBytes(memory.sizes.datagrams() / configs.size());
    for (PortConfig config : configs) {
      MemorySegment pool = memory.datagrams.memory().asSlice(endpoints.size() * bytes, bytes);
      try {
        UdEndpoint datagrams =
            cleanup.add(
                new UdEndpoint(
                    host, device, domain, config, pump.queue(), pool, memory.datagrams.localKey()));
        endpoints.add(cleanup.add(new PortEndpoint(this, config, datagrams)));
      } catch (VerbsException e) {
        if (e.errno() != VerbsException.EOPNOTSUPP) {
          throw e;
        }
        throw new UnusableException(
            "%s, like a MANA, gives programs no datagrams to connect with; %s"
                .formatted(device.name(), UsablePort.USE_TCP),
            e);
      }
    }
  }

  private void completed(Completions batch, int index) {
    int queuePair = batch.queuePair(index);
    RcLink link = connections.find(queuePair);
    if (link == null) {
      for (PortEndpoint endpoint : endpoints) {
        if (endpoint.address().context().queuePair() == queuePair) {
          endpoint.completed(batch, index);
          return;
        }
      }
    }
    connections.completed(batch, index, link);
  }

  /** Stops using the port permanently. The node's other ports and drivers continue. */
  private void fail(String reason) {
    if (!stopped) {
      stopped = true;
      String failure = "RDMA port " + port.name() + " failed: " + reason;
      PORT_FAILED.log("{}", failure);
      // A device that was removed leaves its descriptors readable for ever.
      events.close();
      pump.unwatchChannel();
      endpoints.forEach(endpoint -> endpoint.stop(failure));
      connections.failAll(failure);
      endpoints.forEach(PortEndpoint::cancelTransactions);
    }
  }
}
