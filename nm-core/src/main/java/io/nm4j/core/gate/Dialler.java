package io.nm4j.core.gate;

import io.nm4j.core.driver.Driver;
import io.nm4j.core.driver.Route;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.setting.Units;
import io.nm4j.core.time.Timers;
import io.nm4j.core.wire.Contact;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Connects one gate. Routes are tried best first. The next one starts when the last has failed or
 * has had its share of the deadline; a slow one stays in the race. Owned by the engine.
 */
final class Dialler {
  private static final long FIRST_RETRY = 20_000_000;
  private static final long INCOMING_CHECK = 5_000_000;
  private static final int MAX_RETRIES = 8;

  private final GateTable table;
  private final GateCore gate;
  private final Timers timers;
  private final List<Attempt> attempts = new ArrayList<>();
  private final Map<String, String> unusable = new LinkedHashMap<>();
  private final Timers.Timer deadline;
  private final Timers.Timer nextRoute;
  private final long timeout;
  private final long began;
  private int started;

  Dialler(GateTable table, GateCore gate, Contact peer) {
    this.table = table;
    this.gate = gate;
    timers = table.context.loop().timers();
    timeout = table.context.peerTimeout().toNanos();
    began = timers.now();
    deadline = timers.timer(this::giveUp);
    nextRoute = timers.timer(this::startNext);
    for (Driver driver : table.context.drivers()) {
      byte[] address = peer.address(driver.name());
      try {
        if (address == null) {
          throw new UnusableException("the peer does not run it");
        }
        driver.routes(address).forEach(route -> attempts.add(new Attempt(driver.name(), route)));
      } catch (UnusableException e) {
        unusable.put(driver.name(), String.valueOf(e.getMessage()));
      }
    }
  }

  void start() {
    deadline.setIn(timeout);
    startNext();
  }

  /** Closes every link that was not chosen. */
  void stop() {
    deadline.cancel();
    nextRoute.cancel();
    attempts.forEach(Attempt::stop);
  }

  /** Why each driver that was ruled out, or tried, has not connected. */
  Map<String, String> reasons() {
    Map<String, String> reasons = new LinkedHashMap<>(unusable);
    for (Attempt attempt : attempts.subList(0, started)) {
      String reason = attempt.route.description() + ": " + attempt.reason;
      reasons.merge(attempt.driver, reason, (earlier, later) -> earlier + ", and " + later);
    }
    return reasons;
  }

  private void startNext() {
    if (started == 0 && table.isBeingDialledBy(gate.peer) && timers.now() - began < timeout / 4) {
      // That link will most likely serve, and a pre-connected one cannot be dialled twice.
      nextRoute.setIn(INCOMING_CHECK);
    } else if (started < attempts.size()) {
      Attempt attempt = attempts.get(started++);
      if (started < attempts.size()) {
        nextRoute.setIn(timeout / (attempts.size() + 1));
      }
      attempt.dial();
    } else if (attempts.stream().allMatch(attempt -> attempt.exhausted)) {
      giveUp();
    }
  }

  private void giveUp() {
    Map<String, String> reasons = reasons();
    table.context.idleDrivers().forEach(reasons::putIfAbsent);
    String late =
        deadline.isSet() ? "" : " within " + Units.formatDuration(table.context.peerTimeout());
    gate.lose(
        reasons.entrySet().stream()
            .map(entry -> entry.getKey() + ": " + entry.getValue())
            .collect(Collectors.joining("; ", "cannot connect" + late + " (", ")")));
  }

  private final class Attempt implements Handshake.Outcome {
    final String driver;
    final Route route;
    final Timers.Timer retry = timers.timer(this::dial);
    String reason = "no answer";
    boolean exhausted;
    private @Nullable Handshake handshake;
    private int retries;

    Attempt(String driver, Route route) {
      this.driver = driver;
      this.route = route;
    }

    void dial() {
      Handshake fresh = new Handshake(table, driver, gate, this);
      try {
        fresh.attach(route.dial(fresh));
        handshake = fresh;
      } catch (UnusableException e) {
        failed(fresh, String.valueOf(e.getMessage()), false);
      }
    }

    @Override
    public void failed(Handshake failed, String why, boolean passing) {
      handshake = null;
      reason = why;
      if (passing && retries < MAX_RETRIES) {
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
