package io.nm4j.core.wireup;

import io.nm4j.core.driver.Driver;
import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.Route;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.gate.GateContext;
import io.nm4j.core.spi.ConnectFailure;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.FailureException;
import io.nm4j.core.spi.FoundNode;
import io.nm4j.core.spi.GateEvent.Kind;
import io.nm4j.core.time.Timers;
import io.nm4j.core.wire.Contact;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Finds out which node is at a fixed address now. Nothing is cached, but callers that ask about one
 * address at the same time share a look-up. Owned by the engine.
 */
public final class FixedAddressResolver {
  private record Key(Set<String> addresses, List<String> secrets) {}

  private final Wireup wireup;
  private final GateContext node;
  private final Map<Key, Lookup> lookups = new HashMap<>();
  private @Nullable Failure closed;

  public FixedAddressResolver(Wireup wireup) {
    this.wireup = wireup;
    node = wireup.node;
  }

  /**
   * Races a driver's addresses, each starting a moment after the last. In the contact that it
   * finds, the address that worked replaces that node's own for the driver, which may mean nothing
   * from here.
   *
   * @param name the fixed address, for errors
   * @param secrets tried in turn at each address
   * @param result completed in the loop, or failed with a {@link FailureException}
   */
  public void resolve(
      String name,
      String driver,
      List<byte[]> addresses,
      List<String> secrets,
      CompletableFuture<FoundNode> result) {
    if (closed != null) {
      result.completeExceptionally(new FailureException(closed));
      return;
    }
    Key key =
        new Key(
            addresses.stream().map(HexFormat.of()::formatHex).collect(Collectors.toSet()), secrets);
    Lookup lookup = lookups.computeIfAbsent(key, _ -> new Lookup(key, name, driver, addresses));
    lookup.results.add(result);
    if (lookup.results.size() == 1) {
      node.loop().operationOpened();
      lookup.startNext();
    }
  }

  /**
   * Asks the node at the other end of a socket that the application has connected. Its own routes
   * come before that socket, since they can be dialled again.
   *
   * @param route can be dialled once
   * @param result completed in the loop, or failed with a {@link FailureException}
   */
  public void resolveOver(
      String driver, Route route, List<String> secrets, CompletableFuture<Contact> result) {
    BootstrapClient.Listener listener =
        new BootstrapClient.Listener() {
          @Override
          public void resolved(Contact contact, Link link, byte[] hello) {
            wireup.keep(
                contact.id(), new LookupLink(node.loop().timers(), driver, link, hello, false));
            result.complete(contact);
          }

          @Override
          public void failed(String reason, ConnectFailure.Cause cause) {
            result.completeExceptionally(
                new FailureException(report(driver, route.description(), reason, Set.of(cause))));
          }
        };
    new BootstrapClient(node, secrets, listener, node.peerTimeout()).start(route);
  }

  /** Fails every look-up, and every later one. */
  public void close(Failure why) {
    closed = why;
    List.copyOf(lookups.values()).forEach(lookup -> lookup.fail(why));
  }

  private Failure report(
      String driver, String name, String reason, Set<ConnectFailure.Cause> causes) {
    ConnectFailure detail = new ConnectFailure(Set.copyOf(causes), Map.of(), false);
    node.events().publish(detail.isRefusal() ? Kind.REFUSED : Kind.LOST, "", driver, name, reason);
    return Failure.unreachable("cannot connect to " + name + ": " + reason, detail);
  }

  private final class Lookup {
    final List<CompletableFuture<FoundNode>> results = new ArrayList<>();
    private final Key key;
    private final String name;
    private final String driver;
    private final List<byte[]> addresses;
    private final List<Attempt> attempts = new ArrayList<>();
    private final List<String> reasons = new ArrayList<>();
    private final Set<ConnectFailure.Cause> causes = new HashSet<>();
    private final Timers.Timer next = node.loop().timers().timer(this::startNext);

    Lookup(Key key, String name, String driver, List<byte[]> addresses) {
      this.key = key;
      this.name = name;
      this.driver = driver;
      this.addresses = addresses;
    }

    void startNext() {
      Attempt attempt;
      try {
        attempt = new Attempt(running(), addresses.get(attempts.size()));
      } catch (UnusableException e) {
        giveUp(String.valueOf(e.getMessage()));
        return;
      }
      attempts.add(attempt);
      if (attempts.size() < addresses.size()) {
        next.setIn(
            Math.min(Dialler.HEAD_START, node.peerTimeout().toNanos() / 2 / addresses.size()));
      } else {
        next.cancel();
      }
      attempt.trySecret();
    }

    void fail(Failure why) {
      finish().forEach(result -> result.completeExceptionally(new FailureException(why)));
    }

    private List<CompletableFuture<FoundNode>> finish() {
      next.cancel();
      attempts.forEach(Attempt::abandon);
      lookups.remove(key);
      node.loop().operationClosed();
      return results;
    }

    private void giveUp(String reason) {
      fail(report(driver, name, reason, causes));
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

    /** The look-up at one address. */
    private final class Attempt implements BootstrapClient.Listener {
      private final Driver via;
      private final byte[] address;
      private final Route route;
      private @Nullable BootstrapClient client;
      private int secretsTried;

      Attempt(Driver via, byte[] address) throws UnusableException {
        this.via = via;
        this.address = address;
        route = via.routes(address).getFirst();
      }

      void trySecret() {
        client =
            new BootstrapClient(
                node, List.of(key.secrets.get(secretsTried++)), this, node.peerTimeout());
        client.start(route);
      }

      void abandon() {
        if (client != null) {
          client.abandon();
        }
      }

      @Override
      public void resolved(Contact contact, Link link, byte[] hello) {
        byte[] later = via.addressAfterLookUp(address, contact.address(driver));
        if (link.peer().mayBeProxied()) {
          wireup.keep(
              contact.id(),
              new LookupLink(
                  node.loop().timers(), driver, link, hello, Arrays.equals(later, address)));
        } else {
          link.close();
        }
        FoundNode found = new FoundNode(contact.withAddress(driver, later), address);
        finish().forEach(result -> result.complete(found));
      }

      @Override
      public void failed(String reason, ConnectFailure.Cause cause) {
        if (cause == ConnectFailure.Cause.WRONG_SECRET && secretsTried < key.secrets.size()) {
          trySecret();
          return;
        }
        reasons.add(addresses.size() == 1 ? reason : route.description() + ": " + reason);
        causes.add(cause);
        if (attempts.size() < addresses.size()) {
          startNext();
        } else if (reasons.size() == addresses.size()) {
          giveUp(String.join("; ", reasons));
        }
      }
    }
  }
}
