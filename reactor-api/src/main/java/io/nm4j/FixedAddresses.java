package io.nm4j;

import io.nm4j.core.Engine;
import io.nm4j.core.driver.DriverNames;
import io.nm4j.core.driver.TransientThreads;
import io.nm4j.core.setting.Setting;
import io.nm4j.core.setting.Settings;
import io.nm4j.core.spi.FailureException;
import io.nm4j.core.spi.FoundNode;
import io.nm4j.core.wire.Contact;
import io.nm4j.service.FixedAddress;
import io.nm4j.tcp.FixedEndpoint;
import io.nm4j.tcp.PortRange;
import io.nm4j.tcp.TcpDriver;
import io.nm4j.tcp.TlsSettings;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Who may reach a node at {@code nm4j://host:port}, and how it reaches others there. */
final class FixedAddresses {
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
  static void serve(Engine engine, Settings settings, Secrets secrets) {
    PortRange port = settings.get(TcpDriver.PORT);
    if (!(engine.driver(DriverNames.TCP) instanceof TcpDriver tcp)
        || tcp.portFailure() != null
        || (!port.isFixed() && secrets.isNone())) {
      return;
    }
    if (!tcp.isLoopbackOnly() && !mayServeOtherHosts(settings, secrets)) {
      throw new IllegalArgumentException(
          ("tcp.port is %s and tcp.address is not loopback, so whoever reaches that port would be"
                  + " admitted; set a secret, or set insecure=true to allow it")
              .formatted(port));
    }
    engine.serveFixedAddress(then -> secrets.fetch(engine.host(), then));
  }

  /** Whether callers must prove who they are, or the user has said that they need not. */
  static boolean mayServeOtherHosts(Settings settings, Secrets secrets) {
    return !secrets.isNone() || settings.get(INSECURE) || TlsSettings.requiresCertificate(settings);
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
    return candidates(address, node.secrets()::current)
        .flatMap(all -> all.lookUp(node))
        .map(FoundNode::contact);
  }

  /** Connects to any of the address's nodes that takes the connection. */
  static Mono<Connection> connect(Node node, FixedAddress address, Supplier<List<String>> secrets) {
    return candidates(address, secrets)
        .flatMap(all -> all.connect(node))
        .onErrorMap(FailureException.class, e -> Failures.of(e.failure()));
  }

  /** An address for each of those that the host has now. */
  static Mono<List<String>> replicas(FixedAddress address) {
    return offEngine(
        () -> lookUpHost(address).stream().map(ip -> address.via(ip).toString()).sorted().toList());
  }

  private static Mono<Candidates> candidates(FixedAddress address, Supplier<List<String>> secrets) {
    return offEngine(
        () -> {
          Engine.prepareResolve();
          List<InetAddress> ips = new ArrayList<>(lookUpHost(address));
          // Callers spread over the addresses of the family that the system prefers.
          Class<?> preferred = ips.getFirst().getClass();
          Collections.shuffle(ips);
          ips.sort(Comparator.comparing(ip -> !preferred.isInstance(ip)));
          return new Candidates(
              address,
              ips.stream()
                  .map(
                      ip ->
                          new FixedEndpoint(
                                  address.name(), new InetSocketAddress(ip, address.port()))
                              .encode())
                  .toList(),
              secrets.get());
        });
  }

  private static <T> Mono<T> offEngine(Callable<T> blocking) {
    return Mono.fromCallable(blocking).subscribeOn(Schedulers.fromExecutor(LOOKUPS));
  }

  private static List<InetAddress> lookUpHost(FixedAddress address) {
    try {
      return Stream.of(
              InetAddress.getAllByName(address.via().isEmpty() ? address.host() : address.via()))
          .distinct()
          .toList();
    } catch (UnknownHostException e) {
      throw new PeerLostException("cannot connect to " + address.node() + ": unknown host", e);
    }
  }

  /** The addresses that one subscription has yet to try. */
  private record Candidates(FixedAddress address, List<byte[]> left, List<String> secrets) {
    Mono<FoundNode> lookUp(Node node) {
      return Mono.fromFuture(
          () -> node.engine().resolve(address.node(), DriverNames.TCP, left, secrets), true);
    }

    Mono<Connection> connect(Node node) {
      return lookUp(node)
          .flatMap(
              found ->
                  node.connect(new NodeUrl(found.contact()), address.service())
                      .onErrorResume(
                          e ->
                              left.size() > 1
                                  && (e instanceof ConnectionRefusedException
                                      || e instanceof PeerLostException),
                          // If no other address answers, what this node said is the better error.
                          e ->
                              without(found.address())
                                  .connect(node)
                                  .onErrorMap(FailureException.class, _ -> e)));
    }

    private Candidates without(byte[] tried) {
      return new Candidates(
          address, left.stream().filter(it -> !Arrays.equals(it, tried)).toList(), secrets);
    }
  }
}
