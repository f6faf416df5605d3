package io.nm4j.core.wireup;

import io.nm4j.core.driver.Driver;
import io.nm4j.core.driver.DriverNames;
import io.nm4j.core.driver.Route;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.gate.ChosenLink;
import io.nm4j.core.gate.Connector;
import io.nm4j.core.gate.GateEndpoint;
import io.nm4j.core.protocol.BudgetAccount;
import io.nm4j.core.protocol.ProtocolContext;
import io.nm4j.core.setting.Units;
import io.nm4j.core.spi.ConnectFailure;
import io.nm4j.core.time.Timers;
import io.nm4j.core.wire.Contact;
import io.nm4j.core.wire.CreditLimits;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Connects one gate. Routes are tried best first, and a slow one is not cancelled. The routes of
 * one driver race, each starting a moment after the last. The next driver is slower for good, so it
 * starts only when these have all failed or have had their share of the deadline. Owned by the
 * engine.
 */
final class Dialler implements Connector.Attempt {
  private static final long FIRST_RETRY = 20_000_000;
  private static final long INCOMING_CHECK = 5_000_000;
  private static final int MAX_RETRIES = 8;

  /** For each driver: every pair of two hosts with eight ports. */
  private static final int MAX_ROUTES = 64;

  /** The head start of a route over the next, as RFC 8305 advises for a name's addresses. */
  static final long HEAD_START = 250_000_000;

  private final Wireup wireup;
  private final GateEndpoint gate;
  private final AccessToken token;
  private final Timers timers;
  private final List<RouteAttempt> attempts = new ArrayList<>();
  private final Map<String, String> unusable = new LinkedHashMap<>();
  private final Contact peer;
  private final @Nullable LookupLink lookupLink;
  private final Timers.Timer deadline;
  private final Timers.Timer nextRoute;
  private final long timeout;
  private long began;
  private long driverBegan;
  private String remoteAddress = "";
  private int started;

  Dialler(Wireup wireup, GateEndpoint gate, Contact peer) {
    this.wireup = wireup;
    this.gate = gate;
    this.peer = peer;
    token = new AccessToken(peer.token());
    timers = wireup.node.loop().timers();
    timeout = wireup.node.peerTimeout().toNanos();
    deadline = timers.timer(this::timedOut);
    nextRoute = timers.timer(this::startNext);
    lookupLink = wireup.takeLookupLink(gate.peer());
    boolean toSelf = gate.peer().equals(wireup.node.id());
    for (Driver driver : toSelf ? List.<Driver>of() : wireup.node.drivers()) {
      byte[] address = peer.address(driver.name());
      try {
        List<Route> routes = new ArrayList<>();
        if (address != null) {
          driver.routes(address).stream().limit(MAX_ROUTES).forEach(routes::add);
        }
        if (lookupLink != null && lookupLink.driver.equals(driver.name())) {
          routes.add(lookupLink.preferred ? 0 : routes.size(), lookupLink);
        }
        if (routes.isEmpty()) {
          throw new UnusableException("the peer does not run it");
        }
        routes.forEach(route -> attempts.add(new RouteAttempt(driver.name(), route)));
      } catch (UnusableException e) {
        unusable.put(driver.name(), String.valueOf(e.getMessage()));
      }
    }
  }

  @Override
  public void start() {
    if (!gate.peer().equals(wireup.node.id())) {
      wireup.dials.add(this);
    } else if (token.sameAs(wireup.token)) {
      SelfLink self = new SelfLink(wireup.node.loop());
      ProtocolContext protocols = wireup.node.protocols();
      BudgetAccount account = new BudgetAccount(protocols, true, 0);
      CreditLimits granted = new CreditLimits(protocols.limits().window(), account.budget());
      int features = wireup.node.features();
      self.listen(
          gate.open(
              new ChosenLink(self, DriverNames.SELF, granted, account, features, new byte[0])));
    } else {
      gate.lose(HandshakePacket.Verdict.WRONG_TOKEN.reason);
    }
  }

  @Override
  public void stop() {
    wireup.dials.remove(this);
    deadline.cancel();
    nextRoute.cancel();
    attempts.forEach(RouteAttempt::stop);
    if (lookupLink != null) {
      lookupLink.close();
    }
  }

  @Override
  public Map<String, String> reasons() {
    Map<String, String> reasons = new LinkedHashMap<>(unusable);
    for (RouteAttempt attempt : attempts.subList(0, started)) {
      String reason = attempt.route.description() + ": " + attempt.reason;
      reasons.merge(attempt.driver, reason, (earlier, later) -> earlier + ", and " + later);
    }
    return reasons;
  }

  @Override
  public String fallbackReason(String chosenDriver) {
    if (attempts.stream().limit(started).noneMatch(tried -> tried.driver.equals(chosenDriver))) {
      // The peer's own link was chosen, before this node had given up on any better driver.
      return "";
    }
    Map<String, String> reasons = reasons();
    return wireup.node.drivers().stream()
        .map(Driver::name)
        .takeWhile(name -> !name.equals(chosenDriver))
        .filter(this::shouldHaveConnected)
        .map(name -> name + ": " + reasons.get(name))
        .collect(Collectors.joining("; "));
  }

  @Override
  public String remoteAddress() {
    return remoteAddress;
  }

  /** Its turn in the {@link DialQueue} has come. */
  void begin() {
    began = timers.now();
    deadline.setIn(timeout);
    startNext();
  }

  /** Whether both nodes run a driver. Shared memory is not expected to reach another host. */
  private boolean shouldHaveConnected(String driver) {
    return peer.address(driver) != null
        && !(driver.equals(DriverNames.SHM) && unusable.containsKey(driver));
  }

  private void startNext() {
    if (started == 0
        && wireup.isBeingDialledBy(gate.peer())
        && timers.now() - began < timeout / 4) {
      // Wait for the peer's link: it will most likely be chosen, and if it was pre-connected, its
      // queue pair cannot be dialled again.
      nextRoute.setIn(INCOMING_CHECK);
    } else if (started < attempts.size()) {
      RouteAttempt attempt = attempts.get(started);
      long wait = patienceBefore(attempt);
      if (wait > 0) {
        nextRoute.setIn(wait);
        return;
      }
      if (started == 0 || !attempts.get(started - 1).driver.equals(attempt.driver)) {
        driverBegan = timers.now();
      }
      if (++started < attempts.size()) {
        long routes = attempts.stream().filter(it -> it.driver.equals(attempt.driver)).count();
        nextRoute.setIn(Math.min(HEAD_START, driverShare() / routes));
      }
      attempt.dial();
    } else if (attempts.stream().allMatch(attempt -> attempt.exhausted)) {
      giveUp();
    }
  }

  /** How long the routes of the driver before this attempt's may still have to themselves. */
  private long patienceBefore(RouteAttempt next) {
    List<RouteAttempt> earlier = attempts.subList(0, started);
    if (isPeerPaused() && !earlier.getLast().driver.equals(next.driver)) {
      return driverShare();
    }
    return earlier.stream().allMatch(it -> it.exhausted)
            || earlier.getLast().driver.equals(next.driver)
        ? 0
        : driverBegan + driverShare() - timers.now();
  }

  private boolean isPeerPaused() {
    return gate.waitsForPausedPeer()
        && attempts.stream()
            .anyMatch(it -> it.handshake != null && it.handshake.awaitsLivingPeer());
  }

  private void timedOut() {
    if (isPeerPaused()) {
      // Once it resumes, the other routes have their time again.
      deadline.setIn(timeout);
    } else {
      giveUp();
    }
  }

  private long driverShare() {
    return timeout / (attempts.stream().map(it -> it.driver).distinct().count() + 1);
  }

  private void giveUp() {
    Map<String, String> reasons = reasons();
    wireup.node.idleDrivers().forEach(reasons::putIfAbsent);
    String late =
        deadline.isSet() ? "" : " within " + Units.formatDuration(wireup.node.peerTimeout());
    Set<ConnectFailure.Cause> causes =
        attempts.stream().limit(started).map(attempt -> attempt.cause).collect(Collectors.toSet());
    gate.lose(
        reasons.entrySet().stream()
            .map(entry -> entry.getKey() + ": " + entry.getValue())
            .collect(Collectors.joining("; ", "cannot connect" + late + " (", ")")),
        new ConnectFailure(causes, reasons, !deadline.isSet()));
  }

  private final class RouteAttempt implements Handshake.FailureListener {
    final String driver;
    final Route route;
    final Timers.Timer retry = timers.timer(this::dial);
    String reason = "no answer";
    ConnectFailure.Cause cause = ConnectFailure.Cause.NO_ANSWER;
    boolean exhausted;
    private @Nullable Handshake handshake;
    private int retries;

    RouteAttempt(String driver, Route route) {
      this.driver = driver;
      this.route = route;
    }

    void dial() {
      Handshake fresh = new Handshake(wireup, driver, new Handshake.Origin(gate, token), this);
      try {
        fresh.attach(route.dial(fresh));
        handshake = fresh;
      } catch (UnusableException e) {
        failed(fresh, String.valueOf(e.getMessage()), ConnectFailure.Cause.OTHER, false);
      }
    }

    @Override
    public void failed(Handshake failed, String why, ConnectFailure.Cause kind, boolean retriable) {
      handshake = null;
      if (!failed.remoteAddress().isEmpty()) {
        remoteAddress = failed.remoteAddress();
      }
      reason = why;
      cause = kind;
      if (retriable && retries < MAX_RETRIES) {
        retry.setIn(FIRST_RETRY << retries++);
      } else {
        exhausted = true;
        nextRoute.setIn(0);
      }
    }

    void stop() {
      retry.cancel();
      if (handshake != null) {
        handshake.abandon();
      }
    }
  }
}
