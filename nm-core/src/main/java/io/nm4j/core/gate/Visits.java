package io.nm4j.core.gate;

import io.nm4j.core.driver.Driver;
import io.nm4j.core.driver.Route;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.failure.Failure;
import io.nm4j.core.wire.Contact;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Finds out which node is at a fixed address now. Nothing is remembered, but those who ask about
 * one address at the same time share a visit. Owned by the engine.
 */
public final class Visits {
  /** Hears once who is there. No method may throw. */
  public interface Enquirer {
    void found(Contact contact);

    void failed(Failure why);
  }

  private final GateContext node;
  private final Map<List<String>, Search> searches = new HashMap<>();
  private @Nullable Failure closed;

  public Visits(GateContext node) {
    this.node = node;
  }

  /**
   * Tries each of a driver's addresses in turn. In the contact that it finds, the one that worked
   * replaces that node's own for the driver, which may mean nothing from here.
   *
   * @param name the fixed address, for errors
   */
  public void find(
      String name, String driver, List<byte[]> addresses, String secret, Enquirer who) {
    if (closed != null) {
      who.failed(closed);
      return;
    }
    List<String> key = addresses.stream().map(HexFormat.of()::formatHex).toList();
    Search search = searches.get(key);
    if (search != null) {
      search.enquirers.add(who);
      return;
    }
    search = new Search(key, name, driver, addresses, secret);
    search.enquirers.add(who);
    searches.put(key, search);
    node.loop().operationOpened();
    search.tryNext();
  }

  /** Fails every search, and every later one. */
  public void close(Failure why) {
    closed = why;
    for (Search search : List.copyOf(searches.values())) {
      if (search.visit != null) {
        search.visit.abandon();
      }
      search.finish().forEach(who -> who.failed(why));
    }
  }

  private final class Search implements Visit.Outcome {
    final List<Enquirer> enquirers = new ArrayList<>();
    @Nullable Visit visit;
    private final List<String> key;
    private final String name;
    private final String driver;
    private final List<byte[]> addresses;
    private final String secret;
    private final List<String> reasons = new ArrayList<>();
    private String route = "";

    Search(List<String> key, String name, String driver, List<byte[]> addresses, String secret) {
      this.key = key;
      this.name = name;
      this.driver = driver;
      this.addresses = addresses;
      this.secret = secret;
    }

    void tryNext() {
      try {
        Route next = running().routes(addresses.get(reasons.size())).getFirst();
        route = addresses.size() == 1 ? "" : next.description() + ": ";
        Duration share = node.peerTimeout().dividedBy(addresses.size());
        visit = new Visit(node, secret, this, share);
        visit.start(next);
      } catch (UnusableException e) {
        giveUp(String.valueOf(e.getMessage()));
      }
    }

    @Override
    public void welcomed(Contact contact) {
      Contact reachable = contact.withAddress(driver, addresses.get(reasons.size()));
      finish().forEach(who -> who.found(reachable));
    }

    @Override
    public void failed(String reason) {
      reasons.add(route + reason);
      if (reasons.size() < addresses.size()) {
        tryNext();
      } else {
        giveUp(String.join("; ", reasons));
      }
    }

    List<Enquirer> finish() {
      searches.remove(key);
      node.loop().operationClosed();
      return enquirers;
    }

    private void giveUp(String reason) {
      Failure why = Failure.lost("cannot connect to " + name + ": " + reason);
      finish().forEach(who -> who.failed(why));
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
