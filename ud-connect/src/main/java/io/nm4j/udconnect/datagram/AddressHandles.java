package io.nm4j.udconnect.datagram;

import io.nm4j.core.driver.DriverHost;
import io.nm4j.core.log.Log;
import io.nm4j.core.setting.EngineSettings;
import io.nm4j.core.time.Timers;
import io.nm4j.verbs.AddressHandle;
import io.nm4j.verbs.AddressVector;
import io.nm4j.verbs.ProtectionDomain;
import io.nm4j.verbs.VerbsException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The address handles of the ports that an endpoint has lately sent to. On RoCE they are made off
 * the engine, since making one blocks for a second if its host is absent. Owned by the engine.
 */
final class AddressHandles implements AutoCloseable {
  private static final Log NO_PATH = Log.info();

  /** A handle holds a MAC address, which may change. A failure is remembered for as long. */
  private static final long LONGEST_LIFETIME = 1_000_000_000;

  private static final int MAX_PATHS = 4096;
  private static final int MAX_WAITING = 256;

  private final DriverHost host;
  private final ProtectionDomain domain;
  private final boolean blocking;
  private final long lifetimeNanos;
  private final Map<AddressVector, Path> current = new HashMap<>();
  private final Set<Path> open = new HashSet<>();

  /** Look-ups share it. Closing takes it alone, so the domain outlives them. */
  private final ReadWriteLock domainInUse = new ReentrantReadWriteLock();

  private boolean closed;

  /** One handle. It is closed when it has expired and no posted datagram uses it. */
  final class Path {
    private final AddressVector vector;
    private final Timers.Timer expiry = host.timers().timer(this::expire);
    private final List<Consumer<Path>> waiting = new ArrayList<>(1);
    private @Nullable AddressHandle handle;
    private @Nullable String failure;
    private int users = 1;

    private Path(AddressVector vector) {
      this.vector = vector;
    }

    /** Null if there is no path. */
    @Nullable AddressHandle handle() {
      return handle;
    }

    void retain() {
      users++;
    }

    void release() {
      if (--users == 0 && open.remove(this)) {
        close();
      }
    }

    /** On any thread. */
    private void lookUp() {
      Lock shared = domainInUse.readLock();
      shared.lock();
      try {
        handle = closed ? null : domain.createAddressHandle(vector);
      } catch (VerbsException | OutOfMemoryError e) {
        failure = e.getMessage();
      } finally {
        shared.unlock();
      }
    }

    private void lookedUp() {
      if (closed) {
        return;
      }
      if (failure != null) {
        NO_PATH.log("no RDMA path: {}", failure);
      }
      expiry.setIn(lifetimeNanos);
      List<Consumer<Path>> ready = List.copyOf(waiting);
      waiting.clear();
      ready.forEach(task -> task.accept(this));
    }

    private void expire() {
      current.remove(vector);
      release();
    }

    private void close() {
      expiry.cancel();
      if (handle != null) {
        handle.close();
      }
    }
  }

  AddressHandles(DriverHost host, ProtectionDomain domain, boolean blocking) {
    this.host = host;
    this.domain = domain;
    this.blocking = blocking;
    long timeout = host.settings().get(EngineSettings.PEER_TIMEOUT).toNanos();
    lifetimeNanos = Math.min(LONGEST_LIFETIME, timeout / 10);
  }

  /** Gives a task a path, now or when it has been looked up. False if too many tasks wait. */
  boolean lookUp(AddressVector vector, Consumer<Path> task) {
    Path known = current.get(vector);
    if (known != null && known.expiry.isSet()) {
      task.accept(known);
      return true;
    }
    if (known != null) {
      return known.waiting.size() < MAX_WAITING && known.waiting.add(task);
    }
    if (current.size() == MAX_PATHS) {
      return false;
    }
    Path path = new Path(vector);
    path.waiting.add(task);
    open.add(path);
    current.put(vector, path);
    if (blocking) {
      host.offload(path::lookUp, path::lookedUp);
    } else {
      path.lookUp();
      path.lookedUp();
    }
    return true;
  }

  /** Runs none of the tasks that wait now. */
  void dropWaiting() {
    open.forEach(path -> path.waiting.clear());
  }

  /** Waits for the look-ups that are under way, which takes a second at most. */
  @Override
  public void close() {
    Lock alone = domainInUse.writeLock();
    alone.lock();
    try {
      closed = true;
    } finally {
      alone.unlock();
    }
    open.forEach(Path::close);
    open.clear();
  }
}
