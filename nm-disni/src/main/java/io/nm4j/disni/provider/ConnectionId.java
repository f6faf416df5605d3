package io.nm4j.disni.provider;

import com.ibm.disni.RdmaEndpoint;
import com.ibm.disni.verbs.IbvContext;
import com.ibm.disni.verbs.IbvQPInitAttr;
import com.ibm.disni.verbs.RdmaCm;
import com.ibm.disni.verbs.RdmaCmId;
import io.nm4j.verbs.Device;
import io.nm4j.verbs.libibverbs.CmId;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A connection id. Safe for any thread, under its channel's lock.
 *
 * <p>A DiSNI endpoint starts each step of a connection and then waits for success alone. So for an
 * endpoint the waiting is done here, where a failure can end it. Any other caller reads the outcome
 * from the channel, as in C.
 */
final class ConnectionId extends RdmaCmId {
  record Addresses(@Nullable InetSocketAddress local, @Nullable InetSocketAddress remote) {}

  private final EventChannel channel;
  private final CmId id;
  private volatile @Nullable Owner owner;
  private volatile @Nullable String failure;

  /** Set once the id is destroyed. DiSNI still asks for them then, to log a late event. */
  private @Nullable Addresses cached;

  /** Events expose its raw address, so it must live as long as the id. */
  @SuppressWarnings("UnusedVariable")
  private MemorySegment privateData = MemorySegment.NULL;

  /** The endpoint or server endpoint whose id this is. */
  interface Owner {
    Object endpoint();

    /** Wakes the threads that wait in the endpoint. No lock but the endpoint's may be held. */
    void wake(String failure);

    /** Takes the endpoint out of its group. */
    void unregister();
  }

  ConnectionId(EventChannel channel, CmId id) throws IOException {
    super(channel, null);
    this.channel = channel;
    this.id = id;
    ps = RdmaCm.RDMA_PS_TCP;
  }

  void setOwner(Owner newOwner) {
    owner = newOwner;
  }

  void retainPrivateData(MemorySegment data) {
    if (data.byteSize() > 0) {
      privateData = data;
    }
  }

  @Override
  public @Nullable IbvContext getVerbs() throws IOException {
    synchronized (channel.lock) {
      if (cached == null) {
        Device device = id.device();
        if (device != null) {
          verbs = DeviceContext.of(device);
          port_num = (byte) id.port();
        } else if (owner != null) {
          throw new IOException(
              "no RDMA device serves %s; use the address of an interface that \"rdma link\" lists"
                  .formatted(id.localAddress()));
        }
      } else if (qpObj == null) {
        // An active endpoint calls this last when it closes, and would fail on the result.
        throw new IOException("the endpoint is closed, and was never connected: " + failure);
      }
      return verbs;
    }
  }

  Addresses addresses() {
    synchronized (channel.lock) {
      return cached != null ? cached : new Addresses(id.localAddress(), id.remoteAddress());
    }
  }

  void run(Consumer<CmId> action) throws IOException {
    VerbsLock.run(channel.lock, () -> action.accept(id));
  }

  /** Starts a step that ends with an event. */
  void step(String what, Consumer<CmId> start) throws IOException {
    Owner current = owner;
    if (current == null
        || !(current.endpoint() instanceof RdmaEndpoint endpoint)
        || !Thread.holdsLock(endpoint)) {
      run(start);
      return;
    }
    try {
      int state = endpoint.getConnState();
      throwIfFailed(what);
      run(start);
      while (endpoint.getConnState() == state) {
        throwIfFailed(what);
        endpoint.wait();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw cleanUp(endpoint, new InterruptedIOException("cannot " + what + ": interrupted"));
    } catch (IOException e) {
      throw cleanUp(endpoint, e);
    }
  }

  boolean hasFailed() {
    return failure != null;
  }

  void fail(String reason) {
    String first;
    synchronized (channel.lock) {
      first = failure == null ? reason : failure;
      failure = first;
    }
    Owner current = owner;
    if (current != null) {
      current.wake(first);
    }
  }

  QpAdapter createQueues(PdAdapter domain, IbvQPInitAttr attributes) throws IOException {
    return VerbsLock.get(
        channel.lock,
        () -> {
          QpAdapter queues = QpAdapter.create(id, domain, attributes);
          var _ = getVerbs();
          qpObj = queues;
          return queues;
        });
  }

  void destroyQueues() throws IOException {
    synchronized (channel.lock) {
      if (qpObj instanceof QpAdapter queues) {
        queues.destroy();
      }
    }
  }

  void destroy() throws IOException {
    synchronized (channel.lock) {
      if (cached != null) {
        return;
      }
      destroyQueues();
      Addresses addresses = addresses();
      run(CmId::close);
      cached = addresses;
      channel.removeId(id);
      close();
    }
    fail("the endpoint was closed");
  }

  /** Rejects a connect request that a group received but created no endpoint for. */
  void rejectIfOrphaned() {
    if (channel.servesGroup() && owner == null) {
      reject();
    }
  }

  /** Rejects a request that will never be accepted, so that the peer does not wait for it. */
  void reject() {
    try {
      run(CmId::reject);
    } catch (IOException _) {
      // The peer has given up already.
    }
    try {
      release();
    } catch (IOException e) {
      System.getLogger("io.nm4j.disni").log(System.Logger.Level.WARNING, e.getMessage(), e);
    }
  }

  private void throwIfFailed(String what) throws IOException {
    if (failure != null) {
      throw new IOException("cannot " + what + ": " + failure);
    }
  }

  /** Frees what the program cannot: DiSNI closes no endpoint that lacks a queue pair. */
  private IOException cleanUp(RdmaEndpoint endpoint, IOException cause) {
    try {
      if (qpObj == null) {
        fail(String.valueOf(cause.getMessage()));
        release();
      } else if (endpoint.isServerSide() && isOpen()) {
        // A failed accept returns no endpoint to close.
        endpoint.close();
      }
    } catch (IOException e) {
      cause.addSuppressed(e);
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
    return cause;
  }

  private void release() throws IOException {
    Owner current = owner;
    if (current != null) {
      current.unregister();
    }
    destroy();
  }
}
