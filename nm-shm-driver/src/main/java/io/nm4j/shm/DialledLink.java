package io.nm4j.shm;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.nm4j.core.driver.DriverHost;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.driver.PendingLink;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.time.Timers;
import io.nm4j.ffi.Errno;
import io.nm4j.ffi.Fd;
import io.nm4j.ffi.Mapping;
import io.nm4j.ffi.NativeException;
import io.nm4j.ffi.UnixSocket;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The dialler's side of a link: it connects, exchanges rings, and from then on stands for the
 * {@link ShmLink} that they make. Owned by the engine.
 */
final class DialledLink extends PendingLink {
  private static final long RETRY_NANOS = MILLISECONDS.toNanos(5);

  private final DriverHost host;
  private final Links links;
  private final Set<DialledLink> unfinished;
  private final String socketName;
  private final int capacity;
  private final LinkListener listener;
  private final Timers.Timer retry;

  // Ours until the link takes them over.
  private @Nullable ControlSocket socket;
  private @Nullable Mapping inbound;

  /** Stays in {@code unfinished} for as long as it holds something that {@code links} does not. */
  DialledLink(
      DriverHost host,
      Links links,
      Set<DialledLink> unfinished,
      String socketName,
      int capacity,
      LinkListener listener) {
    this.host = host;
    this.links = links;
    this.unfinished = unfinished;
    this.socketName = socketName;
    this.capacity = capacity;
    this.listener = listener;
    this.retry = host.timers().timer(this::retry);
  }

  void connect() throws UnusableException {
    unfinished.add(this);
    try {
      int fd = UnixSocket.connect(socketName);
      if (fd == Fd.WOULD_BLOCK) {
        // No event tells when a full backlog has room again.
        retry.setIn(RETRY_NANOS);
        return;
      }
      ControlSocket connected = new ControlSocket(fd, host.descriptors());
      socket = connected;
      Mapping ring = connected.offerRing(capacity);
      inbound = ring;
      connected.onReadable(() -> finish(connected, ring));
    } catch (UnusableException e) {
      close();
      throw e;
    } catch (NativeException e) {
      close();
      throw new UnusableException(
          e.errno() == Errno.ECONNREFUSED
              ? "nothing listens on the peer's Unix socket: its node has closed or its process has"
                  + " ended"
              : String.valueOf(e.getMessage()),
          e);
    }
  }

  @Override
  protected void giveUp() {
    if (socket != null) {
      socket.close();
    }
    if (inbound != null) {
      inbound.unmap();
    }
    letGo();
  }

  private void retry() {
    try {
      connect();
    } catch (UnusableException e) {
      listener.lost(String.valueOf(e.getMessage()));
    }
  }

  private void finish(ControlSocket connected, Mapping ring) {
    Mapping outbound;
    try {
      outbound = connected.takeRing();
    } catch (UnusableException | NativeException e) {
      close();
      listener.lost(String.valueOf(e.getMessage()));
      return;
    }
    if (outbound != null) {
      letGo();
      ShmLink link = new ShmLink(links, connected, ring, outbound);
      standFor(link);
      link.start(listener);
      listener.connected();
    }
  }

  private void letGo() {
    retry.cancel();
    unfinished.remove(this);
    socket = null;
    inbound = null;
  }
}
