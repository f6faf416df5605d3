package io.nm4j.tcp;

import io.nm4j.core.driver.Channels;
import io.nm4j.core.driver.Driver;
import io.nm4j.core.driver.DriverHost;
import io.nm4j.core.driver.DriverNames;
import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.driver.LinkPeer;
import io.nm4j.core.driver.NetworkPath;
import io.nm4j.core.driver.Route;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.setting.EngineSettings;
import io.nm4j.core.setting.NetworkFilter;
import io.nm4j.core.setting.Setting;
import io.nm4j.core.setting.Settings;
import io.nm4j.ffi.InetSocket;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reaches peers over TCP, on any system that Java runs on. Owned by the engine. */
public final class TcpDriver implements Driver {
  static final Setting<NetworkFilter> ADDRESS =
      Setting.filter(
          "tcp.address",
          LocalAddresses.LOOPBACK,
          "The IP addresses, subnets, host names or interfaces to listen on, best first."
              + " * means every address, and 0.0.0.0 every IPv4 address.");

  public static final Setting<PortRange> PORT =
      new Setting<>(
          "tcp.port",
          "a port from 0 to 65535, or a range such as 7000-7009",
          "0",
          "The port to listen on; 0 takes any free one, and a range its first free one.",
          PortRange::parse);

  public static final List<Setting<?>> SETTINGS = List.of(ADDRESS, PORT);

  private final DriverHost host;
  private final Channels channels;
  private final KeepaliveOptions keepaliveOptions;
  private final TcpLinkPoller links;
  private final Acceptor acceptor;
  private final EndpointOrder order;
  private final List<InetSocketAddress> endpoints = new ArrayList<>();
  private boolean loopbackOnly = true;
  private @Nullable String portFailure;

  private TcpDriver(DriverHost host, Channels channels) {
    this.host = host;
    this.channels = channels;
    Duration timeout = host.settings().get(EngineSettings.PEER_TIMEOUT);
    keepaliveOptions = KeepaliveOptions.within(timeout);
    links = new TcpLinkPoller(host, channels, timeout.toNanos());
    order = new EndpointOrder(host.timers());
    acceptor =
        new Acceptor(
            links,
            channels,
            keepaliveOptions,
            new LinkStarter(link -> host.accept(this, link), () -> {}));
  }

  /** Starts to listen. */
  public static Driver open(DriverHost host) throws UnusableException {
    return open(host, host.settings().get(PORT));
  }

  /** Listens on any free port, so that a node can dial though its fixed port failed to open. */
  public static Driver openOnAnyPort(DriverHost host, String portFailure) throws UnusableException {
    TcpDriver driver = open(host, PortRange.ANY);
    driver.portFailure = portFailure;
    return driver;
  }

  private static TcpDriver open(DriverHost host, PortRange ports) throws UnusableException {
    List<InetAddress> addresses = LocalAddresses.resolve(host.settings().get(ADDRESS));
    TcpDriver driver;
    try {
      driver = new TcpDriver(host, host.descriptors().channels());
      driver.loadClasses();
    } catch (IOException e) {
      throw new UnusableException(
          "cannot open a selector or a socket: " + TcpConnection.reason(e), e);
    }
    for (InetAddress address : addresses) {
      driver.listen(address, ports);
    }
    return driver;
  }

  /** The addresses that a node with these settings would give to its peers. */
  public static List<InetAddress> advertisedAddresses(Settings settings)
      throws UnusableException, SocketException {
    List<InetAddress> all = new ArrayList<>();
    for (InetAddress bound : LocalAddresses.resolve(settings.get(ADDRESS))) {
      all.addAll(LocalAddresses.advertised(bound));
    }
    return all.stream().distinct().limit(Endpoints.MAX).toList();
  }

  /** The {@link #address} of a peer that listens there. */
  public static byte[] addressOf(InetSocketAddress endpoint) {
    return Endpoints.encode(List.of(endpoint));
  }

  /** Why it does not listen on {@code tcp.port}, or null if it does. Safe for any thread. */
  public @Nullable String portFailure() {
    return portFailure;
  }

  /** Whether only this host can reach it. */
  public boolean isLoopbackOnly() {
    return loopbackOnly;
  }

  /**
   * Takes over a socket that the application has accepted, and closes it on failure.
   *
   * @param accept gives the listener of its link, or null to close that
   * @param onFailure runs if no link is started
   */
  public void adopt(
      SocketChannel socket, Function<Link, @Nullable LinkListener> accept, Runnable onFailure)
      throws IOException {
    acceptor.adopt(handedOver(socket), new LinkStarter(accept, onFailure));
  }

  /**
   * A route that takes over a socket which the application has connected, and so can be dialled
   * once.
   *
   * @param host what a certificate must name
   */
  public Route routeOver(SocketChannel socket, String host) throws IOException {
    var peer = (InetSocketAddress) socket.getRemoteAddress();
    return new EndpointRoute(peer, host, () -> handedOver(socket)) {
      @Override
      public String description() {
        return Endpoints.describe(peer);
      }
    };
  }

  @Override
  public String name() {
    return DriverNames.TCP;
  }

  @Override
  public byte[] address() {
    return Endpoints.encode(endpoints.stream().distinct().limit(Endpoints.MAX).toList());
  }

  @Override
  public List<Route> routes(byte[] address) throws UnusableException {
    FixedEndpoint fixed = FixedEndpoint.decode(address);
    if (fixed != null) {
      return List.of(new EndpointRoute(fixed.endpoint(), fixed.host(), this::newConnection));
    }
    return order.sort(Endpoints.decode(address)).stream()
        .<Route>map(peer -> new EndpointRoute(peer, null, this::newConnection))
        .toList();
  }

  @Override
  public byte[] addressAfterLookUp(byte[] fixed, byte @Nullable [] own) {
    try {
      FixedEndpoint dialled = FixedEndpoint.decode(fixed);
      return (dialled != null && own != null && Endpoints.decode(own).contains(dialled.endpoint()))
          ? addressOf(dialled.endpoint())
          : fixed;
    } catch (UnusableException malformed) {
      return fixed;
    }
  }

  @Override
  public int poll() {
    assert host.isEngineThread();
    return links.poll();
  }

  @Override
  public boolean arm() {
    assert host.isEngineThread();
    // Readiness is level-triggered, but does not cover packets that have already been read.
    if (links.paused != null) {
      return false;
    }
    links.stopBusyPolling();
    return true;
  }

  @Override
  public boolean settled() {
    return links.settled();
  }

  @Override
  public void close() {
    links.hangUp();
    acceptor.close();
    links.close();
  }

  /**
   * Loading a class or a JDK library may need a descriptor, and a failure to load is permanent. So
   * what a dial uses is loaded before any shortage.
   */
  private void loadClasses() throws IOException {
    try (SocketChannel unused = SocketChannel.open()) {
      keepaliveOptions.apply(unused);
    }
    var _ =
        List.of(
            EndpointRoute.class,
            FixedEndpoint.class,
            LinkPeer.class,
            PendingTcpLink.Connections.class,
            Paths.class,
            HostInterfaces.class,
            HostInterfaces.Entry.class,
            PendingTcpLink.class,
            TcpConnection.class,
            UnusableException.class,
            SocketTable.class,
            SocketTable.Key.class,
            InetSocket.class,
            InetSocket.SendState.class);
  }

  private void listen(InetAddress address, PortRange ports) throws UnusableException {
    try {
      int port = listenOnFirstFree(address, ports);
      loopbackOnly &= address.isLoopbackAddress();
      List<InetAddress> advertised = LocalAddresses.advertised(address);
      if (advertised.isEmpty()) {
        throw new IOException("no network interface is up");
      }
      advertised.forEach(ip -> endpoints.add(new InetSocketAddress(ip, port)));
    } catch (IOException | UnsupportedAddressTypeException e) {
      close();
      throw new UnusableException(
          "cannot listen on %s: %s; change tcp.address or tcp.port"
              .formatted(
                  Endpoints.describe(new InetSocketAddress(address, ports.first()))
                      + (ports.first() == ports.last() ? "" : "-" + ports.last()),
                  TcpConnection.reason(e)),
          e);
    }
  }

  private int listenOnFirstFree(InetAddress address, PortRange ports) throws IOException {
    for (int port = ports.first(); ; port++) {
      try {
        return acceptor.listen(new InetSocketAddress(address, port));
      } catch (BindException taken) {
        if (port == ports.last()) {
          throw taken;
        }
      }
    }
  }

  private TcpConnection handedOver(SocketChannel socket) throws IOException {
    TcpConnection connection = new TcpConnection(socket, channels, keepaliveOptions);
    connection.handedOver = true;
    return connection;
  }

  private TcpConnection newConnection() throws IOException {
    return new TcpConnection(SocketChannel.open(), channels, keepaliveOptions);
  }

  /** Makes a link of each accepted connection, and starts it if the engine wants it. */
  private final class LinkStarter implements Acceptor.Handler {
    private final Function<Link, @Nullable LinkListener> accept;
    private final Runnable onFailure;

    LinkStarter(Function<Link, @Nullable LinkListener> accept, Runnable onFailure) {
      this.accept = accept;
      this.onFailure = onFailure;
    }

    @Override
    public void accepted(
        TcpConnection packets, @Nullable TcpConnection keepalive, @Nullable TlsSession tls) {
      TcpLink link = null;
      try {
        link = new TcpLink(links, packets, keepalive, tls);
        LinkListener listener = accept.apply(link);
        if (listener != null) {
          link.start(listener);
          return;
        }
      } catch (OutOfMemoryError e) {
        // Only this caller is turned away.
      }
      if (link != null) {
        link.end();
      } else {
        packets.close();
        if (keepalive != null) {
          keepalive.close();
        }
      }
      dropped();
    }

    @Override
    public void dropped() {
      onFailure.run();
    }
  }

  private class EndpointRoute implements Route {
    private final InetSocketAddress peer;

    private final @Nullable String fixedHost;
    private final PendingTcpLink.Connections connections;

    EndpointRoute(
        InetSocketAddress peer,
        @Nullable String fixedHost,
        PendingTcpLink.Connections connections) {
      this.connections = connections;
      this.peer = peer;
      this.fixedHost = fixedHost;
    }

    @Override
    public Link dial(LinkListener listener) throws UnusableException {
      assert host.isEngineThread();
      Runnable undo = () -> {};
      try {
        PendingTcpLink link = new PendingTcpLink(links, connections, peer, fixedHost, listener);
        undo = link::close;
        link.connect();
        return link;
      } catch (IOException | UnsupportedAddressTypeException | OutOfMemoryError e) {
        undo.run();
        throw new UnusableException(TcpConnection.reason(e), e);
      }
    }

    @Override
    public NetworkPath path() {
      return Paths.to(peer);
    }

    @Override
    public String description() {
      String hint =
          peer.getAddress().isLoopbackAddress()
              ? " (loopback; a peer on another host must set tcp.address)"
              : "";
      return "to " + Endpoints.describe(peer) + hint;
    }
  }
}
