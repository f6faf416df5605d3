package io.nm4j.disni.provider;

import com.ibm.disni.RdmaEndpoint;
import com.ibm.disni.RdmaServerEndpoint;
import java.lang.reflect.Field;
import java.util.concurrent.LinkedBlockingDeque;
import org.jspecify.annotations.Nullable;

/**
 * Replaces a server endpoint's queue of connect requests, so that {@code accept} ends when the
 * server does. That method peeks, waits once if there is nothing, and polls; it wraps whatever is
 * thrown in an {@code IOException}. The server endpoint's lock guards this queue.
 */
@SuppressWarnings("serial") // DiSNI's field has this type, and is never serialised.
final class AcceptQueue extends LinkedBlockingDeque<RdmaEndpoint> {
  private final RdmaServerEndpoint<?> server;
  private volatile @Nullable String endReason;

  private AcceptQueue(RdmaServerEndpoint<?> server) {
    this.server = server;
  }

  static AcceptQueue installIn(RdmaServerEndpoint<?> server) {
    try {
      AcceptQueue queue = new AcceptQueue(server);
      Field requested = RdmaServerEndpoint.class.getDeclaredField("requested");
      requested.setAccessible(true);
      requested.set(server, queue);
      return queue;
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("nm4j needs DiSNI 2.1", e);
    }
  }

  /** Rejects the requests that are waiting, and all later ones. */
  void end(String reason) {
    endReason = reason;
    for (RdmaEndpoint request = pollFirst(); request != null; request = pollFirst()) {
      id(request).reject();
    }
  }

  @Override
  public boolean add(RdmaEndpoint request) {
    if (endReason != null) {
      id(request).reject();
      return false;
    }
    return super.add(request);
  }

  @Override
  public @Nullable RdmaEndpoint peek() {
    throwIfEnded();
    return super.peek();
  }

  /** Waits, since another accepting thread may have taken the request that woke this one. */
  @Override
  public RdmaEndpoint poll() {
    synchronized (server) {
      while (true) {
        throwIfEnded();
        RdmaEndpoint request = pollFirst();
        if (request == null) {
          await();
        } else if (id(request).hasFailed()) {
          // A client that gave up is no reason to fail the server's loop.
          id(request).reject();
        } else {
          return request;
        }
      }
    }
  }

  @SuppressWarnings("WaitNotInLoop") // The caller loops.
  private void await() {
    try {
      server.wait();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("cannot accept: interrupted", e);
    }
  }

  private void throwIfEnded() {
    if (endReason != null) {
      throw new IllegalStateException(
          "cannot accept on %s: %s"
              .formatted(((ConnectionId) server.getIdPriv()).addresses().local(), endReason));
    }
  }

  private static ConnectionId id(RdmaEndpoint request) {
    return (ConnectionId) request.getIdPriv();
  }
}
