package io.nm4j.core.wireup;

import io.nm4j.core.driver.Driver;
import io.nm4j.core.driver.Route;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.gate.GateContext;
import io.nm4j.core.spi.ConnectFailure;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.FailureException;
import io.nm4j.core.spi.GateEvent.Kind;
import io.nm4j.core.wire.Contact;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Finds out which node is at a fixed address now. Nothing is cached, but callers that ask about one
 * address at the same time share a look-up. Owned by the engine.
 */
public final class FixedAddressResolver {
  private final GateContext node;
  private final Map<List<String>, Lookup> lookups = new HashMap<>();
  private @Nullable Failure closed;

  public FixedAddressResolver(GateContext node) {
    this.node = node;
  }

  /**
   * Tries each of a driver's addresses in turn. In the contact that it finds, the address that
   * worked replaces that node's own for the driver, which may mean nothing from here.
   *
   * @param name the fixed address, for errors
   * @param result completed in the loop, or failed with a {@link FailureException}
   */
  public void resolve(
      String name,
      String driver,
      List<byte[]> addresses,
      String secret,
      CompletableFuture<Contact> result) {
    if (closed != null) {
      result.completeExceptionally(new FailureException(closed));
      return;
    }
    List<String> key = addresses.stream().map(HexFormat.of()::formatHex).toList();
    Lookup lookup = lookups.computeIfAbsent(key, _ -> new Lookup(key, name, driver, addresses));
    lookup.results.add(result);
    if (lookup.results.size() == 1) {
      node.loop().operationOpened();
      lookup.tryNext(secret);
    }
  }

  /** Fails every look-up, and every later one. */
  public void close(Failure why) {
    closed = why;
    for (Lookup lookup : List.copyOf(lookups.values())) {
      if (lookup.client != null) {
        lookup.client.abandon();
      }
      lookup.fail(why);
    }
  }

  private final class Lookup implements BootstrapClient.Listener {
    final List<CompletableFuture<Contact>> results = new ArrayList<>();
    @Nullable BootstrapClient client;

    private final List<String> key;
    private final String name;
    private final String driver;
    private final List<byte[]> addresses;
    private final List<String> reasons = new ArrayList<>();
    private final Set<ConnectFailure.Cause> causes = new HashSet<>();
    private String secret = "";
    private String route = "";

    Lookup(List<String> key, String name, String driver, List<byte[]> addresses) {
      this.key = key;
      this.name = name;
      this.driver = driver;
      this.addresses = addresses;
    }

    void tryNext(String secret) {
      this.secret = secret;
      try {
        Route next = running().routes(addresses.get(reasons.size())).getFirst();
        route = addresses.size() == 1 ? "" : next.description() + ": ";
        Duration share = node.peerTimeout().dividedBy(addresses.size());
        client = new BootstrapClient(node, secret, this, share);
        client.start(next);
      } catch (UnusableException e) {
        giveUp(String.valueOf(e.getMessage()));
      }
    }

    @Override
    public void resolved(Contact contact) {
      Contact reachable = contact.withAddress(driver, addresses.get(reasons.size()));
      finish().forEach(result -> result.complete(reachable));
    }

    @Override
    public void failed(String reason, ConnectFailure.Cause cause) {
      reasons.add(route + reason);
      causes.add(cause);
      if (reasons.size() < addresses.size()) {
        tryNext(secret);
      } else {
        giveUp(String.join("; ", reasons));
      }
    }

    void fail(Failure why) {
      finish().forEach(result -> result.completeExceptionally(new FailureException(why)));
    }

    private List<CompletableFuture<Contact>> finish() {
      lookups.remove(key);
      node.loop().operationClosed();
      return results;
    }

    private void giveUp(String reason) {
      ConnectFailure detail = new ConnectFailure(Set.copyOf(causes), Map.of(), false);
      node.events()
          .publish(detail.isRefusal() ? Kind.REFUSED : Kind.LOST, "", driver, name, reason);
      fail(Failure.unreachable("cannot connect to " + name + ": " + reason, detail));
    }

    private Driver running() throws UnusableException {
      for (Driver candidate : node.drivers()) {
        if (candidate.name().equals(driver)) {
          return candidate;
        }
      }
      throw new UnusableException(
          "a fixed address needs the %s driver here, but %s"
              .formatted(driver, node.idleDrivers().get(driver)));
    }
  }
}
