package io.nm4j.udconnect.mad;

import io.nm4j.core.counter.Counters;
import io.nm4j.core.driver.Descriptors;
import io.nm4j.core.driver.Driver;
import io.nm4j.core.driver.DriverHost;
import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.setting.Settings;
import io.nm4j.core.time.Timers;
import io.nm4j.udconnect.datagram.ContextAddress;
import io.nm4j.udconnect.datagram.Datagrams;
import io.nm4j.verbs.Gid;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.random.RandomGenerator;

/**
 * Management interfaces joined by datagrams whose loss and delay a test decides, in virtual time.
 */
public final class LossyNetwork implements DriverHost {
  /** A datagram that was sent, and how many went before it. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  public record Sent(int index, long time, ContextAddress to, byte[] bytes) {}

  public final List<Sent> log = new ArrayList<>();

  /** The delay in milliseconds of each copy that arrives. */
  public Function<Sent, List<Integer>> delays = _ -> List.of(1);

  private final Map<Gid, Management> hosts = new HashMap<>();
  private final Thread owner = Thread.currentThread();
  private final Counters counters = new Counters();
  private final RandomGenerator random;
  private long now;
  private final Timers timers = new Timers(() -> now);

  public LossyNetwork(long seed) {
    random = new SplittableRandom(seed);
  }

  /** Starts a context on a host, in place of any that was there. */
  public Management start(int host) {
    ContextAddress address = new ContextAddress(random.nextLong(), Gid.ofIpv4(host), 17, 0, 1024);
    Management management =
        new Management(
            this,
            new Datagrams() {
              @Override
              public ContextAddress address() {
                return address;
              }

              @Override
              public void send(ContextAddress to, byte[] datagram) {
                Sent sent = new Sent(log.size(), now, to, datagram.clone());
                log.add(sent);
                for (int delay : delays.apply(sent)) {
                  timers.timer(() -> deliver(sent)).setIn(delay * 1_000_000L);
                }
              }
            });
    hosts.put(address.gid(), management);
    return management;
  }

  public void deliver(Sent sent) {
    hosts.get(sent.to().gid()).received(sent.bytes().clone());
  }

  public void run(Duration time) {
    long end = now + time.toNanos();
    while (timers.earliest() <= end) {
      now = Math.max(now, timers.earliest());
      timers.expire(now);
    }
    now = end;
  }

  @Override
  public boolean isEngineThread() {
    return Thread.currentThread().equals(owner);
  }

  @Override
  public Settings settings() {
    return new Settings(Map.of());
  }

  @Override
  public Counters counters() {
    return counters;
  }

  @Override
  public void offload(Runnable call, Runnable then) {
    throw new AssertionError("nothing here blocks");
  }

  @Override
  public Timers timers() {
    return timers;
  }

  @Override
  public RandomGenerator random() {
    return random;
  }

  @Override
  public Descriptors descriptors() {
    throw new AssertionError("management needs no descriptor");
  }

  @Override
  public LinkListener accept(Driver driver, Link link) {
    throw new AssertionError("management offers no link");
  }
}
