package io.nm4j.disni;

import com.ibm.disni.RdmaActiveEndpoint;
import com.ibm.disni.RdmaActiveEndpointGroup;
import com.ibm.disni.verbs.IbvWC;
import com.ibm.disni.verbs.RdmaCmEvent;
import com.ibm.disni.verbs.RdmaCmId;
import com.ibm.disni.verbs.RdmaConnParam;
import io.nm4j.disni.provider.Provider;
import java.io.IOException;
import java.net.SocketAddress;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * A DiSNI endpoint whose plain sends and receives are {@code Mono} and {@code Flux}. A message is
 * one RDMA send with nothing added, so the peer can be any RDMA program.
 *
 * {@snippet :
 * var group = new RdmaActiveEndpointGroup<ReactiveEndpoint>(1000, false, 32, 1, 1024);
 * group.init((id, serverSide) -> new ReactiveEndpoint(group, id, serverSide, 16, 4096));
 * ReactiveEndpoint endpoint = group.createEndpoint();
 * endpoint.connect(address, 1000);
 * byte[] reply = endpoint.send(request).then(endpoint.receive().next()).block();
 * }
 *
 * <p>The rest of DiSNI still works on it. A subclass may post its own reads, writes and sends, and
 * gets their completions in {@link #onCompletion}; it must post no receives.
 *
 * <p>Safe for any thread. Signals mostly come on the group's completion thread, where a callback
 * that blocks stalls every endpoint of the group.
 */
public class ReactiveEndpoint extends RdmaActiveEndpoint {
  /** Soft-RoCE treats 7 as unlimited, and would never notice a dead peer. */
  private static final byte RETRIES = 6;

  private static final byte RNR_RETRY_INFINITE = 7;

  private final MessageSlots slots;
  private final InboundMessages inbound;
  private final OutboundMessages outbound;

  /** Set once either end has asked to disconnect, after which flushed completions are expected. */
  private volatile boolean disconnecting;

  private volatile boolean established;

  /** Reported only once connected, because a rejected connect also flushes the receives. */
  private volatile @Nullable IOException completionFailure;

  /**
   * For a group's factory. The endpoint registers {@code 2 * depth * maxMessageBytes} bytes.
   *
   * @param depth how many sends, and how many receives, are posted at once: at most the group's
   *     {@code maxWR}, less any sends that a subclass posts
   * @param maxMessageBytes the longest message in either direction; a longer one from the peer ends
   *     the connection
   */
  public ReactiveEndpoint(
      RdmaActiveEndpointGroup<? extends ReactiveEndpoint> group,
      RdmaCmId id,
      boolean serverSide,
      int depth,
      int maxMessageBytes)
      throws IOException {
    if (depth < 1 || depth > group.getMaxWR() || 2L * depth > group.getCqSize()) {
      throw new IllegalArgumentException(
          "depth is %d; it must be from 1 to the group's maxWR (%d) and half its cqSize (%d)"
              .formatted(depth, group.getMaxWR(), group.getCqSize()));
    }
    super(group, id, serverSide);
    slots = new MessageSlots(depth, maxMessageBytes);
    inbound = new InboundMessages(slots::postReceive);
    outbound = new OutboundMessages(depth, maxMessageBytes, slots::postSend);
  }

  /**
   * Sends one message on subscription, or once connected, and completes when the peer's device has
   * it. Leave the array alone until then. Messages go in the order of their subscriptions, and a
   * cancelled one arrives whole or not at all.
   *
   * <p>Fails with {@code IOException} if the connection ends first, with {@code
   * IllegalArgumentException} if the message is too long, and with {@code IllegalStateException} if
   * 65,536 sends are waiting already.
   */
  public final Mono<Void> send(byte[] message) {
    return outbound.send(Objects.requireNonNull(message, "message"));
  }

  /**
   * The peer's messages, in order, each in an array of its own. Without demand, {@code depth} of
   * them wait here and then the peer's sends wait. It takes one subscriber at a time; after a
   * cancel, the next one gets the rest.
   *
   * <p>After the last message it completes if either end disconnected, and fails with {@code
   * IOException} if the connection broke.
   */
  public final Flux<byte[]> receive() {
    return inbound;
  }

  /**
   * Gets the completions of the requests that a subclass posts, on the group's completion thread.
   * Their ids must not have the top 16 bits {@code 0x6e6d}, which mark this class's own.
   */
  protected void onCompletion(IbvWC completion) throws IOException {}

  /** Posts the receives, before the peer can send. An override must call this. */
  @Override
  @SuppressWarnings("UnsynchronizedOverridesSynchronized") // DiSNI calls it with the lock held.
  protected void init() throws IOException {
    super.init();
    slots.register(this);
    inbound.open(slots.depth());
  }

  /** The group's parameters, except that the peer waits for demand and lost packets are resent. */
  @Override
  public RdmaConnParam getConnParam() {
    RdmaConnParam shared = super.getConnParam();
    RdmaConnParam own = new RdmaConnParam();
    try {
      own.setPrivate_data(shared.getPrivate_data());
      own.setPrivate_data_len(shared.getPrivate_data_len());
      own.setRetry_count(shared.getRetry_count() == 0 ? RETRIES : shared.getRetry_count());
      own.setRnr_retry_count(RNR_RETRY_INFINITE);
    } catch (IOException e) {
      throw new IllegalStateException("nm4j needs DiSNI 2.1", e);
    }
    return own;
  }

  @Override
  @SuppressWarnings("UnsynchronizedOverridesSynchronized") // Subscribers run with no lock held.
  public void connect(SocketAddress address, int timeoutMillis) throws Exception {
    try {
      super.connect(address, timeoutMillis);
    } catch (IOException e) {
      if (!isConnected() && !isClosed()) {
        inbound.fail(e);
        outbound.end(e);
      }
      throw e;
    }
  }

  @Override
  // Subscribers run with no lock held, and DiSNI names an event by its ordinal.
  @SuppressWarnings({"UnsynchronizedOverridesSynchronized", "EnumOrdinal"})
  public void dispatchCmEvent(RdmaCmEvent event) throws IOException {
    RdmaCmEvent.EventType type = RdmaCmEvent.EventType.values()[event.getEvent()];
    if (type == RdmaCmEvent.EventType.RDMA_CM_EVENT_ESTABLISHED) {
      try {
        Provider.shortenRnrTimer(getQp());
      } catch (IOException _) {
        // iWARP has no RNR timer, and a failed queue pair is reported by its completions.
      }
    }
    super.dispatchCmEvent(event);
    switch (type) {
      case RDMA_CM_EVENT_ESTABLISHED -> {
        established = true;
        failIfBroken();
        outbound.open();
      }
      case RDMA_CM_EVENT_DISCONNECTED -> {
        disconnecting = true;
        outbound.end(new IOException("cannot send: the connection is closed"));
        // Flushed completions follow the last messages, so they show when all have arrived.
        disconnect();
        inbound.completeOnceFlushed();
      }
      case RDMA_CM_EVENT_DEVICE_REMOVAL -> {
        IOException removed = new IOException("the RDMA device was removed");
        fail(removed);
        outbound.abort(removed);
      }
      default -> {}
    }
  }

  @Override
  public final void dispatchCqEvent(IbvWC completion) throws IOException {
    long id = completion.getWr_id();
    IOException failure = MessageSlots.failure(completion, disconnecting);
    if (failure != null && completionFailure == null) {
      completionFailure = failure;
      failIfBroken();
    }
    boolean success = completion.getStatus() == 0;
    if (MessageSlots.isReceive(id)) {
      inbound.completed(MessageSlots.index(id), success ? slots.read(completion) : null);
    } else if (MessageSlots.isSend(id)) {
      outbound.completed(MessageSlots.index(id), success);
    } else {
      onCompletion(completion);
    }
  }

  /** Disconnects. Sends that have not completed fail; messages that have arrived stay readable. */
  @Override
  @SuppressWarnings("UnsynchronizedOverridesSynchronized") // Subscribers run with no lock held.
  public void close() throws IOException, InterruptedException {
    disconnecting = true;
    try {
      super.close();
    } catch (IOException e) {
      // DiSNI's last step fails for an endpoint that never had a queue pair, but all is freed.
      if (getQp() != null) {
        throw e;
      }
    } finally {
      inbound.complete();
      outbound.abort(new IOException("cannot send: the endpoint was closed"));
    }
    slots.deregister();
  }

  private void failIfBroken() {
    IOException failure = completionFailure;
    if (established && failure != null) {
      fail(failure);
    }
  }

  private void fail(IOException failure) {
    boolean first = !disconnecting;
    disconnecting = true;
    inbound.fail(failure);
    outbound.end(failure);
    if (first) {
      disconnect();
    }
  }

  private void disconnect() {
    try {
      idPriv.disconnect();
    } catch (IOException _) {
      // Another thread has closed the endpoint.
    }
  }
}
