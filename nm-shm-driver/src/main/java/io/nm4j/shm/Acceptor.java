package io.nm4j.shm;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.driver.DriverHost;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.setting.EngineSettings;
import io.nm4j.core.time.Timers;
import io.nm4j.ffi.Fd;
import io.nm4j.ffi.Mapping;
import io.nm4j.ffi.NativeException;
import io.nm4j.ffi.UnixSocket;
import java.lang.System.Logger.Level;
import java.util.LinkedHashMap;
import java.util.SequencedMap;
import java.util.function.Consumer;
import java.util.function.IntSupplier;

/** The listening socket, and the callers that have not yet sent a ring. Owned by the engine. */
final class Acceptor {
  /** A real dialler sends its ring at once, so past this many the oldest is a stray. */
  static final int MAX_HALF_OPEN = 128;

  private static final System.Logger LOG = System.getLogger(Acceptor.class.getName());
  private static final int BACKLOG = 1024;
  private static final int ACCEPTS_PER_TURN = 16;
  private static final long PAUSE_NANOS = MILLISECONDS.toNanos(100);

  private final DriverHost host;
  private final Links links;
  private final IntSupplier capacity;
  private final Consumer<ShmLink> onAccepted;
  private final long timeoutNanos;
  private final Counter strays;
  private final Timers.Timer pause;
  private final SequencedMap<ControlSocket, Timers.Timer> halfOpen = new LinkedHashMap<>();
  private final int listener;
  private boolean warned;

  Acceptor(
      DriverHost host,
      Links links,
      String socketName,
      IntSupplier capacity,
      Consumer<ShmLink> onAccepted) {
    this.host = host;
    this.links = links;
    this.capacity = capacity;
    this.onAccepted = onAccepted;
    timeoutNanos = host.settings().get(EngineSettings.PEER_TIMEOUT).toNanos();
    strays = host.counters().counter("shm.strays");
    pause = host.timers().timer(this::watch);
    listener = UnixSocket.listen(socketName, BACKLOG);
    try {
      watch();
    } catch (RuntimeException e) {
      Fd.close(listener);
      throw e;
    }
  }

  void close() {
    if (!pause.isSet()) {
      host.descriptors().unwatch(listener);
    }
    pause.cancel();
    Fd.close(listener);
    while (!halfOpen.isEmpty()) {
      drop(halfOpen.firstEntry().getKey());
    }
  }

  private void watch() {
    host.descriptors().watch(listener, this::acceptSome);
  }

  private void acceptSome() {
    for (int i = 0; i < ACCEPTS_PER_TURN && !pause.isSet(); i++) {
      int fd;
      try {
        fd = UnixSocket.accept(listener);
      } catch (NativeException e) {
        // Out of descriptors. The caller stays in the backlog, and would keep the engine awake.
        warnOnce(e);
        host.descriptors().unwatch(listener);
        pause.setIn(PAUSE_NANOS);
        return;
      }
      if (fd == Fd.WOULD_BLOCK) {
        return;
      }
      admit(new ControlSocket(fd, host.descriptors()));
    }
  }

  private void admit(ControlSocket socket) {
    if (halfOpen.size() == MAX_HALF_OPEN) {
      drop(halfOpen.firstEntry().getKey());
    }
    Timers.Timer deadline = host.timers().timer(() -> expire(socket));
    deadline.setIn(timeoutNanos);
    halfOpen.put(socket, deadline);
    greet(socket);
  }

  private void expire(ControlSocket socket) {
    // It may be this process that was paused, with the ring waiting all along.
    greet(socket);
    if (halfOpen.containsKey(socket)) {
      drop(socket);
    }
  }

  private void greet(ControlSocket socket) {
    Mapping outbound = null;
    Mapping inbound;
    try {
      socket.onReadable(() -> greet(socket));
      outbound = socket.takeRing();
      if (outbound == null) {
        return;
      }
      inbound = socket.offerRing(capacity.getAsInt());
    } catch (UnusableException | NativeException e) {
      if (e instanceof NativeException ours) {
        warnOnce(ours);
      }
      if (outbound != null) {
        outbound.unmap();
      }
      drop(socket);
      return;
    }
    forget(socket);
    onAccepted.accept(new ShmLink(links, socket, inbound, outbound));
  }

  private void drop(ControlSocket socket) {
    forget(socket);
    socket.close();
    strays.increment();
  }

  private void forget(ControlSocket socket) {
    Timers.Timer deadline = halfOpen.remove(socket);
    if (deadline != null) {
      deadline.cancel();
    }
  }

  private void warnOnce(NativeException e) {
    if (!warned) {
      warned = true;
      LOG.log(Level.WARNING, "cannot accept a peer over shm: {0}", e.getMessage());
    }
  }
}
