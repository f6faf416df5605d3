package io.nm4j.softhca;

import io.nm4j.verbs.AsyncEvent;
import io.nm4j.verbs.CompletionChannel;
import io.nm4j.verbs.CompletionQueue;
import io.nm4j.verbs.Completions;
import io.nm4j.verbs.Device;
import io.nm4j.verbs.DeviceLimits;
import io.nm4j.verbs.GidEntry;
import io.nm4j.verbs.Port;
import io.nm4j.verbs.ProtectionDomain;
import io.nm4j.verbs.ReceiveList;
import io.nm4j.verbs.Resource;
import io.nm4j.verbs.SendList;
import io.nm4j.verbs.VerbsException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One open handle on an adapter, like an {@code ibv_context}, with its resources and events. */
final class SoftDevice implements Device {
  final Adapter adapter;
  final Set<SoftResource> resources = new LinkedHashSet<>();
  private final EventQueue<AsyncEvent> events;
  private boolean killed;
  private boolean closed;

  SoftDevice(Adapter adapter) {
    this.adapter = adapter;
    events = new EventQueue<>(adapter.fabric);
  }

  @Override
  public String name() {
    return adapter.name;
  }

  @Override
  public Transport transport() {
    return adapter.profile.transport();
  }

  @Override
  public boolean isOnOwnNumaNode() {
    return !adapter.profile.onOtherNumaNode();
  }

  @Override
  public long guid() {
    return adapter.guid;
  }

  @Override
  public DeviceLimits limits() {
    return adapter.limits;
  }

  @Override
  public long lockedMemoryLimit() {
    return adapter.lockedMemory.limit();
  }

  @Override
  public Port port(int port) {
    return query(port, adapter.port::describe);
  }

  @Override
  public List<GidEntry> gids(int port) {
    return query(port, adapter.port::settings).gids();
  }

  @Override
  public List<Integer> partitionKeys(int port) {
    List<Integer> keys = query(port, adapter.port::settings).partitionKeys();
    return transport() == Transport.IWARP ? List.of() : keys;
  }

  @Override
  public Map<String, Long> counters(int port) {
    return query(port, adapter.port::counters);
  }

  @Override
  public ProtectionDomain createProtectionDomain() {
    return create(() -> new SoftDomain(this));
  }

  @Override
  public CompletionChannel createCompletionChannel() {
    return create(() -> new SoftChannel(this));
  }

  @Override
  public CompletionQueue createCompletionQueue(int entries, @Nullable CompletionChannel channel) {
    return create(
        () ->
            new SoftCompletionQueue(
                this, entries, channel == null ? null : checkOwned(channel, SoftChannel.class)));
  }

  @Override
  public SendList newSendList(int requests, int buffersEach) {
    return new SoftSendList(requests, buffersEach);
  }

  @Override
  public ReceiveList newReceiveList(int requests, int buffersEach) {
    return new SoftReceiveList(requests, buffersEach);
  }

  @Override
  public Completions newCompletions(int capacity) {
    return new SoftCompletions(capacity);
  }

  @Override
  public int eventDescriptor() {
    return events.descriptor();
  }

  @Override
  public @Nullable AsyncEvent nextEvent() {
    synchronized (adapter) {
      checkOpen();
      return events.poll();
    }
  }

  @Override
  public void close() {
    synchronized (adapter) {
      if (closed) {
        return;
      }
      if (!resources.isEmpty()) {
        throw adapter.error(
            VerbsException.EBUSY, "close the device", "close these first: " + resources);
      }
      closed = true;
      events.close();
      adapter.openDevices.remove(this);
    }
    adapter.fabric.deviceClosed();
  }

  <R extends SoftResource> R create(Supplier<R> constructor) {
    synchronized (adapter) {
      checkOpen();
      if (killed) {
        throw adapter.error(VerbsException.ENODEV, "create anything", "the device has stopped");
      }
      R resource = constructor.get();
      resources.add(resource);
      return resource;
    }
  }

  /** Checks that a resource is open, and was created by this device. */
  <R extends SoftResource> R checkOwned(Resource resource, Class<R> type) {
    if (!resources.contains(resource)) {
      throw adapter.error(
          VerbsException.EINVAL, "use " + resource, "it is closed, or of another device");
    }
    return type.cast(resource);
  }

  void remove(SoftResource resource) {
    resources.remove(resource);
    events.removeIf(event -> resource.equals(event.subject()));
  }

  void raise(AsyncEvent.Type type, @Nullable SoftResource subject) {
    events.add(new AsyncEvent(type, 0, subject));
  }

  void raisePortEvent(AsyncEvent.Type type) {
    events.add(new AsyncEvent(type, SoftPort.NUMBER, null));
  }

  void kill() {
    killed = true;
    resources.forEach(SoftResource::detach);
  }

  boolean isKilled() {
    return killed;
  }

  private <T> T query(int port, Supplier<T> answer) {
    synchronized (adapter) {
      checkOpen();
      adapter.require("query a port", "its number", port, SoftPort.NUMBER, SoftPort.NUMBER);
      return answer.get();
    }
  }

  private void checkOpen() {
    if (closed) {
      throw new IllegalStateException(adapter.name + " is closed");
    }
  }
}
