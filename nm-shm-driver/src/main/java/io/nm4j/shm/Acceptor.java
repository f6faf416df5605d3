package io.nm4j.shm;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.driver.AcceptLoop;
import io.nm4j.core.driver.DriverHost;
import io.nm4j.core.driver.DriverNames;
import io.nm4j.core.driver.HalfOpenTable;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.log.Log;
import io.nm4j.core.setting.EngineSettings;
import io.nm4j.ffi.Fd;
import io.nm4j.ffi.Mapping;
import io.nm4j.ffi.NativeException;
import io.nm4j.ffi.UnixMessage;
import io.nm4j.ffi.UnixSocket;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/** The listening socket, and the connections that have sent no ring yet. Owned by the engine. */
final class Acceptor implements AcceptLoop.Source<ControlSocket> {
  private static final Log CANNOT_ACCEPT = Log.warning();

  static final int MAX_HALF_OPEN = 128;

  private static final int BACKLOG = 1024;

  private final DriverHost host;
  private final ShmLinkPoller links;
  private final IntSupplier capacity;
  private final Consumer<ShmLink> onAccepted;
  private final Counter strays;
  private final AcceptLoop<ControlSocket> loop;
  private final HalfOpenTable<ControlSocket> halfOpen;
  private final int listener;

  Acceptor(
      ShmLinkPoller links, String socketName, IntSupplier capacity, Consumer<ShmLink> onAccepted) {
    this.host = links.host;
    this.links = links;
    this.capacity = capacity;
    this.onAccepted = onAccepted;
    long timeoutNanos = host.settings().get(EngineSettings.PEER_TIMEOUT).toNanos();
    strays = host.counters().counter("shm.strays");
    halfOpen = new HalfOpenTable<>(host.timers(), MAX_HALF_OPEN, timeoutNanos, this::discard);
    loop = new AcceptLoop<>(host, DriverNames.SHM, this);
    listener = UnixSocket.listen(socketName, BACKLOG);
    try {
      requireSocketCalls();
      host.descriptors().watch(listener, loop::run);
    } catch (RuntimeException e) {
      Fd.close(listener);
      throw e;
    }
  }

  void close() {
    loop.close();
    host.descriptors().unwatch(listener);
    Fd.close(listener);
    halfOpen.dropAll();
  }

  @Override
  public @Nullable ControlSocket accept() throws IOException {
    int fd = Fd.WOULD_BLOCK;
    try {
      fd = UnixSocket.accept(listener);
      return fd == Fd.WOULD_BLOCK ? null : new ControlSocket(fd, links);
    } catch (NativeException e) {
      throw new IOException(e.getMessage(), e);
    } catch (OutOfMemoryError e) {
      if (fd != Fd.WOULD_BLOCK) {
        Fd.close(fd);
      }
      throw e;
    }
  }

  @Override
  public void admit(ControlSocket socket) {
    try {
      // Read again at the deadline: if this process was paused, the ring may have arrived in time.
      halfOpen.add(socket, () -> exchangeRings(socket));
    } catch (OutOfMemoryError e) {
      refuse(socket);
      throw e;
    }
    exchangeRings(socket);
  }

  @Override
  public void refuse(ControlSocket socket) {
    socket.sendBusy();
    socket.close();
  }

  @Override
  public void setWatched(boolean watched) throws IOException {
    try {
      if (watched) {
        host.descriptors().watch(listener, loop::run);
      } else {
        host.descriptors().unwatch(listener);
      }
    } catch (NativeException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  /**
   * Throws if a filter denies a call that every link needs, so that the driver stays out of the
   * node's URL. Nobody knows the listener's name yet, so a permitted call has no effect on it.
   */
  private void requireSocketCalls() {
    List<Runnable> calls =
        List.of(
            () -> UnixSocket.accept(listener),
            () -> links.message.send(listener, 1, UnixMessage.NO_FD),
            () -> links.message.receive(listener));
    for (Runnable call : calls) {
      try {
        call.run();
      } catch (NativeException e) {
        if (e.isDenied()) {
          throw e;
        }
      }
    }
  }

  private void exchangeRings(ControlSocket socket) {
    Mapping outbound = null;
    Mapping inbound = null;
    ShmLink link;
    try {
      socket.onReadable(() -> exchangeRings(socket));
      outbound = socket.receiveRing();
      if (outbound == null) {
        return;
      }
      inbound = socket.sendRing(capacity.getAsInt());
      link = new ShmLink(links, socket, inbound, outbound);
    } catch (UnusableException | NativeException | OutOfMemoryError e) {
      if (!(e instanceof UnusableException)) {
        CANNOT_ACCEPT.log("cannot accept a peer over shm: {}", e.getMessage());
        socket.sendBusy();
      }
      if (outbound != null) {
        outbound.unmap();
      }
      if (inbound != null) {
        inbound.unmap();
      }
      halfOpen.drop(socket);
      return;
    }
    halfOpen.remove(socket);
    onAccepted.accept(link);
  }

  private void discard(ControlSocket socket) {
    socket.close();
    strays.increment();
  }
}
