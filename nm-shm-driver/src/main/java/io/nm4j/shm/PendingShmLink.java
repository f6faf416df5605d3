package io.nm4j.shm;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.driver.PendingLink;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.time.Timers;
import io.nm4j.ffi.Errno;
import io.nm4j.ffi.Fd;
import io.nm4j.ffi.Mapping;
import io.nm4j.ffi.NativeException;
import io.nm4j.ffi.UnixSocket;
import org.jspecify.annotations.Nullable;

/** A connect in progress: exchanges rings to make a {@link ShmLink}. Owned by the engine. */
final class PendingShmLink extends PendingLink {
  private static final long RETRY_NANOS = MILLISECONDS.toNanos(5);

  private final ShmLinkPoller links;
  private final String socketName;
  private final int capacity;
  private final LinkListener listener;
  private final Timers.Timer retry;

  // Ours until the link takes them over.
  private @Nullable ControlSocket socket;
  private @Nullable Mapping inbound;

  PendingShmLink(ShmLinkPoller links, String socketName, int capacity, LinkListener listener) {
    this.links = links;
    this.socketName = socketName;
    this.capacity = capacity;
    this.listener = listener;
    this.retry = links.host.timers().timer(this::retry);
  }

  void connect() throws UnusableException {
    links.pending.add(this);
    try {
      int fd = UnixSocket.connect(socketName);
      if (fd == Fd.WOULD_BLOCK) {
        // No event reports that a full backlog has space again.
        retry.setIn(RETRY_NANOS);
        return;
      }
      ControlSocket connected = new ControlSocket(fd, links);
      socket = connected;
      Mapping ring = connected.sendRing(capacity);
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
    } catch (OutOfMemoryError e) {
      close();
      throw new UnusableException("no heap is left for a connection", e);
    }
  }

  @Override
  public boolean isAcceptedByPeerHost() {
    return socket != null || retry.isSet();
  }

  @Override
  protected void cancelConnect() {
    if (socket != null) {
      socket.close();
    }
    if (inbound != null) {
      inbound.unmap();
    }
    releaseOwnership();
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
      outbound = connected.receiveRing();
    } catch (UnusableException | NativeException e) {
      close();
      listener.lost(String.valueOf(e.getMessage()));
      return;
    }
    if (outbound != null) {
      releaseOwnership();
      ShmLink link = new ShmLink(links, connected, ring, outbound);
      setEstablished(link);
      link.start(listener);
      listener.connected();
    }
  }

  private void releaseOwnership() {
    retry.cancel();
    links.pending.remove(this);
    socket = null;
    inbound = null;
  }
}
