package io.nm4j;

import io.nm4j.core.Engine;
import io.nm4j.core.driver.DriverNames;
import io.nm4j.core.driver.TransientThreads;
import io.nm4j.core.setting.Setting;
import io.nm4j.core.setting.Settings;
import io.nm4j.core.wire.Contact;
import io.nm4j.service.FixedAddress;
import io.nm4j.tcp.PortRange;
import io.nm4j.tcp.TcpDriver;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Who may reach a node at {@code nm4j://host:port}, and how it reaches others there. */
final class FixedAddresses {
  static final Setting<String> SECRET =
      Setting.text(
          "secret",
          "",
          "What a caller of nm4j://host:port and the node there must both have. Make it long and"
              + " random.");
  static final Setting<Boolean> INSECURE =
      Setting.flag(
          "insecure",
          "false",
          "Lets a node with no secret listen on a fixed tcp.port off loopback, and so admit whoever"
              + " reaches it.");

  /** Several threads, so that one slow name does not hold up the others. */
  private static final Executor LOOKUPS = new TransientThreads("nm4j-lookup", 16);

  private FixedAddresses() {}

  /**
   * Gives the node's URL to callers who prove the secret, if it has a fixed port or a secret. Only
   * before its loop is driven.
   *
   * @throws IllegalArgumentException if that would admit other hosts unasked
   */
  static void serve(Engine engine, Settings settings) {
    String secret = settings.get(SECRET);
    PortRange port = settings.get(TcpDriver.PORT);
    if (!(engine.driver(DriverNames.TCP) instanceof TcpDriver tcp)
        || tcp.portFailure() != null
        || (!port.isFixed() && secret.isEmpty())) {
      return;
    }
    if (secret.isEmpty() && !tcp.isLoopbackOnly() && !settings.get(INSECURE)) {
      throw new IllegalArgumentException(
          ("tcp.port is %s and tcp.address is not loopback, so whoever reaches that port would be"
                  + " admitted; set a secret, or set insecure=true to allow it")
              .formatted(port));
    }
    engine.serveFixedAddress(secret);
  }

  /** Why callers cannot reach the node at the port that it was given, or null. */
  static @Nullable String failure(Engine engine, Settings settings) {
    if (engine.driver(DriverNames.TCP) instanceof TcpDriver tcp) {
      return tcp.portFailure();
    }
    return !settings.get(TcpDriver.PORT).isAny() && DriverCatalog.isAuto(settings)
        ? engine.idleDrivers().get(DriverNames.TCP)
        : null;
  }

  /** The node at an address, looked up for each subscription. Fails with a FailureException. */
  static Mono<Contact> resolve(Node node, FixedAddress address) {
    String secret = node.settings().get(SECRET);
    return Mono.fromCallable(() -> lookUpHost(address))
        .subscribeOn(Schedulers.fromExecutor(LOOKUPS))
        .flatMap(
            ips ->
                Mono.fromFuture(
                    node.engine().resolve(address.node(), DriverNames.TCP, ips, secret), true));
  }

  /** Does all that may block. */
  private static List<byte[]> lookUpHost(FixedAddress address) {
    Engine.prepareResolve();
    try {
      return Arrays.stream(InetAddress.getAllByName(address.host()))
          .map(ip -> TcpDriver.addressOf(new InetSocketAddress(ip, address.port())))
          .toList();
    } catch (UnknownHostException e) {
      throw new PeerLostException("cannot connect to " + address.node() + ": unknown host", e);
    }
  }
}
