package io.nm4j.ibverbs;

import io.nm4j.core.driver.Driver;
import io.nm4j.core.driver.DriverHost;
import io.nm4j.core.driver.DriverNames;
import io.nm4j.core.driver.Route;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.log.Log;
import io.nm4j.core.setting.Setting;
import io.nm4j.udconnect.query.NodeInfo;
import io.nm4j.verbs.Verbs;
import io.nm4j.verbs.VerbsException;
import io.nm4j.verbs.libibverbs.Libibverbs;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.concurrent.CompletableFuture;

/** The RDMA driver: one {@code HcaContext} for each usable port. Owned by the engine. */
public final class IbverbsDriver implements Driver {
  private static final Log PORT_UNUSED = Log.info();

  public static final List<Setting<?>> SETTINGS = IbverbsSettings.ALL;

  private final List<HcaContext> contexts = new ArrayList<>();

  private IbverbsDriver() {}

  /** Opens the ports that {@code ib.device} names. */
  public static Driver open(DriverHost host) throws UnusableException {
    List<String> wanted = host.settings().get(IbverbsSettings.DEVICE);
    try {
      return wanted.stream().anyMatch(SoftwareDevice::isNamedBy)
          ? open(host, SoftwareDevice.fabric(wanted), List.of(), true)
          : open(host, Libibverbs.load(), wanted, false);
    } catch (VerbsException e) {
      throw new UnusableException(String.valueOf(e.getMessage()), e);
    }
  }

  /** Opens the ports that {@code ib.device} names among the devices of a simulated fabric. */
  public static IbverbsDriver open(DriverHost host, Verbs simulated) throws UnusableException {
    return open(host, simulated, host.settings().get(IbverbsSettings.DEVICE), true);
  }

  private static IbverbsDriver open(
      DriverHost host, Verbs verbs, List<String> wanted, boolean software)
      throws UnusableException {
    boolean named = !PortSelector.selectsAll(wanted);
    List<PortName> ports = named ? PortSelector.named(verbs, wanted) : PortSelector.all(verbs);
    ports = ports.subList(0, Math.min(ports.size(), PortAddress.MAX_PORTS));
    IbverbsDriver driver = new IbverbsDriver();
    List<String> problems = new ArrayList<>();
    for (PortName port : ports) {
      try {
        driver.contexts.add(new HcaContext(host, driver, verbs, port, software, ports.size()));
      } catch (UnusableException e) {
        problems.add(String.valueOf(e.getMessage()));
      }
    }
    if (driver.contexts.isEmpty() || (named && !problems.isEmpty())) {
      driver.close();
      throw new UnusableException(String.join("; ", problems));
    }
    problems.forEach(problem -> PORT_UNUSED.log("leaving an RDMA port out: {}", problem));
    return driver;
  }

  @Override
  public String name() {
    return DriverNames.IBVERBS;
  }

  @Override
  public byte[] address() {
    return PortAddress.encode(contexts.stream().map(HcaContext::address).toList());
  }

  @Override
  public List<Route> routes(byte[] address) throws UnusableException {
    return List.copyOf(PortPair.between(contexts, address));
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

  @Override
  public byte[] wideAddress(int rank, int size, int limit) {
    return PortAddress.encode(
        contexts.stream().map(context -> context.wideAddress(rank, size, limit)).toList());
  }

  @Override
  public void preconnect(int peerRank, byte[] wideAddress) throws UnusableException {
    PortPair best = PortPair.between(contexts, wideAddress).getFirst();
    best.local().preconnect(peerRank, best.remote());
  }

  /** Asks the node info agent of a peer's nearest port. The engine completes the future. */
  public CompletableFuture<NodeInfo> nodeInfo(byte[] address) throws UnusableException {
    PortPair best = PortPair.between(contexts, address).getFirst();
    return best.local().queries().nodeInfo(best.remote().context(), best.remote().key());
  }

  /** Asks the port counter agent of a peer's nearest port. The engine completes the future. */
  public CompletableFuture<SortedMap<String, Long>> portCounters(byte[] address)
      throws UnusableException {
    PortPair best = PortPair.between(contexts, address).getFirst();
    return best.local().queries().portCounters(best.remote().context(), best.remote().key());
  }

  /** What this node's own agents would answer, for each of its ports. */
  public List<OwnPort> ports() {
    return contexts.stream().map(HcaContext::describe).toList();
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
  }
}
