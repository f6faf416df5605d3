package io.nm4j.shm;

import io.nm4j.core.counter.Counters;
import io.nm4j.core.driver.Descriptors;
import io.nm4j.core.driver.Driver;
import io.nm4j.core.driver.DriverHost;
import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.setting.Settings;
import io.nm4j.core.time.Timers;
import io.nm4j.ffi.Epoll;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.random.RandomGenerator;

/** A real driver on real descriptors, stepped by the test in virtual time. */
final class SteppedHost implements DriverHost, Descriptors, AutoCloseable {
  final List<LinkEnd> accepted = new ArrayList<>();
  final Epoll epoll = new Epoll();
  final Driver driver;
  long now;

  private Thread owner = Thread.currentThread();
  private final Counters counters = new Counters();
  private final Timers timers = new Timers(() -> now);
  private final Map<Integer, Runnable> handlers = new HashMap<>();
  private final int[] ready = new int[64];

  SteppedHost() {
    try {
      driver = ShmDriver.open(this);
    } catch (UnusableException e) {
      throw new AssertionError(e);
    }
  }

  LinkEnd dial(byte[] address) throws UnusableException {
    LinkEnd end = new LinkEnd();
    end.link = driver.routes(address).getFirst().dial(end);
    return end;
  }

  int step() {
    int count = epoll.poll(ready);
    for (int i = 0; i < count; i++) {
      handlers.getOrDefault(ready[i], () -> {}).run();
    }
    return count + driver.poll() + timers.expire(now);
  }

  /** Makes the calling thread the engine's. */
  void takeOwnership() {
    owner = Thread.currentThread();
  }

  boolean wouldWake() {
    return epoll.poll(ready) > 0;
  }

  long counter(String name) {
    return counters.counter(name).get();
  }

  @Override
  public boolean isEngineThread() {
    return Thread.currentThread().equals(owner);
  }

  @Override
  public Settings settings() {
    return new Settings(Map.of("shm.ring", "64k"));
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
    // Socket names are shared with every other test run on the host.
    return new SecureRandom();
  }

  @Override
  public Descriptors descriptors() {
    return this;
  }

  @Override
  public LinkListener accept(Driver driver, Link link) {
    LinkEnd end = new LinkEnd();
    end.link = link;
    accepted.add(end);
    return end;
  }

  @Override
  public void watch(int fd, Runnable onReadable) {
    epoll.add(fd);
    handlers.put(fd, onReadable);
  }

  @Override
  public void unwatch(int fd) {
    epoll.remove(fd);
    handlers.remove(fd);
  }

  @Override
  public void close() {
    driver.close();
    epoll.close();
  }
}
