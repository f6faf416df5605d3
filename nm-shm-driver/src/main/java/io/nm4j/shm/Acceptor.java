package io.nm4j.shm;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.driver.DriverHost;
import io.nm4j.core.driver.HalfOpenTable;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.log.Log;
import io.nm4j.core.setting.EngineSettings;
import io.nm4j.core.time.Timers;
import io.nm4j.ffi.Fd;
import io.nm4j.ffi.Mapping;
import io.nm4j.ffi.NativeException;
import io.nm4j.ffi.UnixSocket;
import java.util.function.Consumer;
import java.util.function.IntSupplier;

/** The listening socket, and the connections that have sent no ring yet. Owned by the engine. */
final class Acceptor {
  private static final Log CANNOT_ACCEPT = Log.warning();

  static final int MAX_HALF_OPEN = 128;

  private static final int BACKLOG = 1024;
  private static final int ACCEPTS_PER_POLL = 16;
  private static final long ACCEPT_RETRY_NANOS = MILLISECONDS.toNanos(100);

  private final DriverHost host;
  private final ShmLinkPoller links;
  private final IntSupplier capacity;
  private final Consumer<ShmLink> onAccepted;
  private final Counter strays;
  private final Timers.Timer acceptRetry;
  private final HalfOpenTable<ControlSocket> halfOpen;
  private final int listener;
  private boolean warned;

  Acceptor(
      ShmLinkPoller links, String socketName, IntSupplier capacity, Consumer<ShmLink> onAccepted) {
    this.host = links.host;
    this.links = links;
    this.capacity = capacity;
    this.onAccepted = onAccepted;
    long timeoutNanos = host.settings().get(EngineSettings.PEER_TIMEOUT).toNanos();
    strays = host.counters().counter("shm.strays");
    halfOpen = new HalfOpenTable<>(host.timers(), MAX_HALF_OPEN, timeoutNanos, this::discard);
    acceptRetry = host.timers().timer(this::watch);
    listener = UnixSocket.listen(socketName, BACKLOG);
    try {
      watch();
    } catch (RuntimeException e) {
      Fd.close(listener);
      throw e;
    }
  }

  void close() {
    if (!acceptRetry.isSet()) {
      host.descriptors().unwatch(listener);
    }
    acceptRetry.cancel();
    Fd.close(listener);
    halfOpen.dropAll();
  }

  private void watch() {
    host.descriptors().watch(listener, this::acceptSome);
  }

  private void acceptSome() {
    for (int i = 0; i < ACCEPTS_PER_POLL && !acceptRetry.isSet(); i++) {
      int fd;
      try {
        fd = UnixSocket.accept(listener);
      } catch (NativeException e) {
        // Out of descriptors. Stop watching, or the waiting connection would keep the engine awake.
        warnOnce(e);
        host.descriptors().unwatch(listener);
        acceptRetry.setIn(ACCEPT_RETRY_NANOS);
        return;
      }
      if (fd == Fd.WOULD_BLOCK) {
        return;
      }
      ControlSocket socket = new ControlSocket(fd, host.descriptors());
      // Read again at the deadline: if this process was paused, the ring may have arrived in time.
      halfOpen.add(socket, () -> exchangeRings(socket));
      exchangeRings(socket);
    }
  }

  private void exchangeRings(ControlSocket socket) {
    Mapping outbound = null;
    Mapping inbound;
    try {
      socket.onReadable(() -> exchangeRings(socket));
      outbound = socket.receiveRing();
      if (outbound == null) {
        return;
      }
      inbound = socket.sendRing(capacity.getAsInt());
    } catch (UnusableException | NativeException e) {
      if (e instanceof NativeException ours) {
        warnOnce(ours);
      }
      if (outbound != null) {
        outbound.unmap();
      }
      halfOpen.drop(socket);
      return;
    }
    halfOpen.remove(socket);
    onAccepted.accept(new ShmLink(links, socket, inbound, outbound));
  }

  private void discard(ControlSocket socket) {
    socket.close();
    strays.increment();
  }

  private void warnOnce(NativeException e) {
    if (!warned) {
      warned = true;
      CANNOT_ACCEPT.log("cannot accept a peer over shm: {}", e.getMessage());
    }
  }
}
