package io.nm4j.ibverbs;

import io.nm4j.core.driver.Driver;
import io.nm4j.core.driver.DriverHost;
import io.nm4j.core.driver.DriverNames;
import io.nm4j.core.driver.Route;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.log.Log;
import io.nm4j.core.setting.NetworkFilter;
import io.nm4j.core.setting.Setting;
import io.nm4j.udconnect.query.NodeInfo;
import io.nm4j.verbs.Verbs;
import io.nm4j.verbs.VerbsException;
import io.nm4j.verbs.libibverbs.Libibverbs;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntPredicate;

/** The RDMA driver: one {@code HcaContext} for each usable port. Owned by the engine. */
public final class IbverbsDriver implements Driver {
  private static final Log PORT_UNUSED = Log.info();

  public static final List<Setting<?>> SETTINGS = IbverbsSettings.ALL;

  private final List<HcaContext> contexts = new ArrayList<>();

  private final List<PortEndpoint> endpoints = new ArrayList<>();

  private IbverbsDriver() {}

  /** Opens the ports that {@code ib.device} names. */
  public static Driver open(DriverHost host) throws UnusableException {
    NetworkFilter wanted = host.settings().get(IbverbsSettings.DEVICE);
    if (SoftwareDevice.isNamedBy(wanted)) {
      return open(host, SoftwareDevice.fabric(wanted), NetworkFilter.ALL, true);
    }
    try {
      return open(host, Libibverbs.load(), wanted, false);
    } catch (VerbsException | UnusableException e) {
      List<String> devices = Libibverbs.kernelDevices();
      String reason = String.valueOf(e.getMessage());
      throw devices.isEmpty()
          ? UnusableException.noHardware(reason)
          : new UnusableException(
              "%s (the kernel has %s; \"nm4j doctor\" says more)"
                  .formatted(reason, String.join(", ", devices)),
              e);
    }
  }

  /** Opens the ports that {@code ib.device} names among the devices of a simulated fabric. */
  public static IbverbsDriver open(DriverHost host, Verbs simulated) throws UnusableException {
    return open(host, simulated, host.settings().get(IbverbsSettings.DEVICE), true);
  }

  private static IbverbsDriver open(
      DriverHost host, Verbs verbs, NetworkFilter wanted, boolean software)
      throws UnusableException {
    PortSelector selector = new PortSelector(wanted, host.settings());
    List<UsablePort> ports = selector.select(verbs);
    IbverbsDriver driver = new IbverbsDriver();
    for (UsablePort port : ports) {
      try {
        driver.contexts.add(
            new HcaContext(host, driver, verbs, port.name(), software, ports.size()));
        driver.endpoints.addAll(driver.contexts.getLast().endpoints);
      } catch (UnusableException e) {
        selector.problems.add(String.valueOf(e.getMessage()));
      }
    }
    try {
      selector.requireNamed(driver.contexts.stream().map(context -> context.port).toList());
    } catch (UnusableException e) {
      driver.close();
      throw e;
    }
    selector.problems.forEach(problem -> PORT_UNUSED.log("leaving an RDMA port out: {}", problem));
    return driver;
  }

  @Override
  public String name() {
    return DriverNames.IBVERBS;
  }

  @Override
  public byte[] address() {
    return PortAddress.encode(endpoints.stream().map(PortEndpoint::address).toList());
  }

  @Override
  public List<Route> routes(byte[] address) throws UnusableException {
    return List.copyOf(PortPair.between(endpoints, address));
  }

  @Override
  public int poll() {
    int work = 0;
    for (int i = 0; i < contexts.size(); i++) {
      work += contexts.get(i).poll();
    }
    return work;
  }

  @Override
  public boolean arm() {
    for (int i = 0; i < contexts.size(); i++) {
      if (!contexts.get(i).arm()) {
        return false;
      }
    }
    return true;
  }

  /**
   * Each rank gets one queue pair, on one of the fastest ports. Two ranks with the same cards
   * choose the same position, which on most hosts is the same rail.
   */
  @Override
  public byte[] wideAddress(int rank, int size, int limit, IntPredicate served) {
    long fastest = contexts.getFirst().port.port().bitsPerSecond();
    List<PortEndpoint> rails =
        contexts.stream()
            .filter(context -> context.port.port().bitsPerSecond() == fastest)
            .map(context -> context.endpoints.getFirst())
            .toList();
    List<PortAddress> addresses = new ArrayList<>();
    for (PortEndpoint endpoint : endpoints) {
      int rail = rails.indexOf(endpoint);
      IntPredicate here = peer -> (rank + peer) % rails.size() == rail && served.test(peer);
      addresses.add(
          endpoint
              .address()
              .withVector(rail < 0 ? List.of() : endpoint.vector.prepare(rank, size, limit, here)));
    }
    return PortAddress.encode(addresses);
  }

  /** Only ports of one subnet are connected unseen. Others are left to a handshake, which races. */
  @Override
  public void preconnect(int peerRank, byte[] wideAddress) throws UnusableException {
    for (PortPair pair : PortPair.between(endpoints, wideAddress)) {
      if (pair.sharesSubnet() && pair.local().vector.preconnect(peerRank, pair.remote())) {
        return;
      }
    }
    endpoints.forEach(endpoint -> endpoint.vector.release(peerRank));
  }

  /** Asks the node info agent of a peer's nearest port. The engine completes the future. */
  public CompletableFuture<NodeInfo> nodeInfo(byte[] address) throws UnusableException {
    PortPair best = PortPair.between(endpoints, address).getFirst();
    return best.local().queries.nodeInfo(best.remote().context(), best.remote().key());
  }

  /** Asks the port counter agent of a peer's nearest port. The engine completes the future. */
  public CompletableFuture<SortedMap<String, Long>> portCounters(byte[] address)
      throws UnusableException {
    PortPair best = PortPair.between(endpoints, address).getFirst();
    return best.local().queries.portCounters(best.remote().context(), best.remote().key());
  }

  /** What this node's own agents would answer, for each of its ports. */
  public List<OwnPort> ports() {
    return contexts.stream()
        .map(context -> new OwnPort(context.info(), context::counters))
        .toList();
  }

  @Override
  public boolean movesMemoryDirectly() {
    return true;
  }

  @Override
  public boolean settled() {
    return contexts.stream().allMatch(HcaContext::settled);
  }

  @Override
  public void close() {
    contexts.forEach(HcaContext::close);
    contexts.clear();
    endpoints.clear();
  }
}
