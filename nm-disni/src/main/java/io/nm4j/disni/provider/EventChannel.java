package io.nm4j.disni.provider;

import com.ibm.disni.RdmaEndpointGroup;
import com.ibm.disni.verbs.RdmaCmEvent;
import com.ibm.disni.verbs.RdmaEventChannel;
import io.nm4j.verbs.libibverbs.CmChannel;
import io.nm4j.verbs.libibverbs.CmEvent;
import io.nm4j.verbs.libibverbs.CmId;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** An event channel. Safe for any thread; its lock guards its ids too. */
final class EventChannel extends RdmaEventChannel implements Consumer<RdmaEndpointGroup<?>> {
  final Object lock = new Object();

  private final CmChannel channel;
  private final DescriptorWaiter waiter;

  /** DiSNI finds an endpoint by the identity of the id in an event. */
  private final Map<CmId, ConnectionId> ids = new HashMap<>();

  private volatile @Nullable RdmaEndpointGroup<?> group;

  EventChannel(CmChannel channel) throws IOException {
    super(channel.descriptor());
    this.channel = channel;
    waiter = new DescriptorWaiter(channel.descriptor());
  }

  /** Called by the endpoint group, if any, that this channel is made for, from its constructor. */
  @Override
  public void accept(RdmaEndpointGroup<?> owner) {
    group = owner;
  }

  boolean servesGroup() {
    return group != null;
  }

  ConnectionId newId() throws IOException {
    RdmaEndpointGroup<?> owner = group;
    if (owner != null) {
      EndpointTable.installIn(owner);
    }
    return VerbsLock.get(lock, () -> wrap(channel.createId()));
  }

  @Nullable RdmaCmEvent next(int timeoutMillis) throws IOException {
    Event event =
        waiter.await(
            servesGroup() ? DescriptorWaiter.capToSlice(timeoutMillis) : timeoutMillis, this::take);
    if (event != null) {
      String failure = event.source.failure();
      if (failure != null) {
        ((ConnectionId) event.getConnIdPriv()).fail(failure);
      }
    }
    return event;
  }

  /** The caller holds the lock. */
  void removeId(CmId id) {
    ids.remove(id);
  }

  void destroy() throws IOException {
    for (ConnectionId id : VerbsLock.get(lock, () -> List.copyOf(ids.values()))) {
      id.destroy();
    }
    close();
    waiter.close();
    VerbsLock.run(lock, channel::close);
  }

  private @Nullable Event take() throws IOException {
    synchronized (lock) {
      try {
        CmEvent event = channel.nextEvent();
        if (event == null) {
          return null;
        }
        CmId listener = event.listener();
        ConnectionId id = wrap(event.id());
        id.retainPrivateData(event.privateData());
        return new Event(event, listener == null ? null : wrap(listener), id);
      } catch (RuntimeException e) {
        throw VerbsLock.toIoException(e);
      }
    }
  }

  private ConnectionId wrap(CmId id) throws IOException {
    ConnectionId known = ids.get(id);
    if (known == null) {
      known = new ConnectionId(this, id);
      ids.put(id, known);
    }
    return known;
  }

  private static final class Event extends RdmaCmEvent {
    final CmEvent source;

    @SuppressWarnings("EnumOrdinal") // Both enums are in the order of the C header.
    Event(CmEvent source, @Nullable ConnectionId listener, ConnectionId id) throws IOException {
      super(source.type().ordinal(), listener, id);
      this.source = source;
      status = source.status();
      conn.setPrivate_data(source.privateData().address());
      conn.setPrivate_data_len((byte) source.privateData().byteSize());
    }
  }
}
