package io.nm4j.verbs.libibverbs;

import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import io.nm4j.ffi.Errno;
import io.nm4j.ffi.Fd;
import io.nm4j.verbs.AsyncEvent;
import io.nm4j.verbs.CompletionChannel;
import io.nm4j.verbs.CompletionQueue;
import io.nm4j.verbs.Completions;
import io.nm4j.verbs.Device;
import io.nm4j.verbs.DeviceLimits;
import io.nm4j.verbs.Gid;
import io.nm4j.verbs.GidEntry;
import io.nm4j.verbs.Port;
import io.nm4j.verbs.ProtectionDomain;
import io.nm4j.verbs.ReceiveList;
import io.nm4j.verbs.SendList;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The queries and events of a device. Owned by one thread at a time. */
final class NativeDevice implements Device {
  private final Context context;
  private final long guid;
  private final DeviceLimits limits;
  private final int eventDescriptor;

  NativeDevice(Context context) {
    this.context = context;
    try (Arena arena = Arena.ofConfined()) {
      Struct device = Struct.allocate(arena, Structs.DEVICE_ATTR);
      IbvFunction.IBV_QUERY_DEVICE.check("query " + name(), context.pointer(), device.address());
      guid = Long.reverseBytes(device.get("node_guid"));
      long regionBytes = device.get("max_mr_size");
      limits =
          new DeviceLimits(
              device.getInt("phys_port_cnt"),
              device.getInt("max_qp"),
              device.getInt("max_qp_wr"),
              device.getInt("max_sge"),
              device.getInt("max_cqe"),
              device.getInt("max_srq"),
              device.getInt("max_srq_wr"),
              regionBytes < 0 ? Long.MAX_VALUE : regionBytes,
              device.getInt("max_qp_rd_atom"),
              device.getInt("max_qp_init_rd_atom"),
              Constants.decode(DeviceLimits.Atomics.values(), device.getInt("atomic_cap")),
              device.getInt("max_mcast_grp"));
    }
    eventDescriptor = new Struct(Structs.CONTEXT_HEAD, context.pointer()).getInt("async_fd");
    Fd.setNonBlocking(eventDescriptor);
  }

  @Override
  public String name() {
    return context.name;
  }

  @Override
  public Transport transport() {
    long device = new Struct(Structs.CONTEXT_HEAD, context.pointer()).get("device");
    return Constants.decode(
        Transport.values(), new Struct(Structs.DEVICE_HEAD, device).getInt("transport_type"));
  }

  @Override
  public boolean isOnOwnNumaNode() {
    return KernelFiles.sharesProcessors(name());
  }

  @Override
  public long guid() {
    return guid;
  }

  @Override
  public DeviceLimits limits() {
    return limits;
  }

  @Override
  public long lockedMemoryLimit() {
    return KernelFiles.lockedMemoryLimit();
  }

  @Override
  public Port port(int port) {
    try (Arena arena = Arena.ofConfined()) {
      Struct found = queryPort(arena, port);
      return new Port(
          Constants.decode(Port.State.values(), found.getInt("state")),
          found.get("link_layer") == Constants.IBV_LINK_LAYER_ETHERNET
              ? Port.LinkLayer.ETHERNET
              : Port.LinkLayer.INFINIBAND,
          found.getInt("lid"),
          Constants.mtuBytes(found.getInt("active_mtu")),
          found.get("max_msg_sz"),
          Constants.bitsPerSecond(found.getInt("active_width"), found.getInt("active_speed")),
          (found.get("flags") & Constants.IBV_QPF_GRH_REQUIRED) != 0);
    }
  }

  @Override
  public List<GidEntry> gids(int port) {
    try (Arena arena = Arena.ofConfined()) {
      // The table of the whole device comes at once, and needs room for every port.
      long room = queryPort(arena, port).get("gid_tbl_len");
      for (int other = 1; other <= limits.ports(); other++) {
        room += other == port ? 0 : queryPort(arena, other).get("gid_tbl_len");
      }
      long table = arena.allocate(Structs.GID_ENTRY, room).address();
      long size = Structs.GID_ENTRY.byteSize();
      int count =
          (int) IbvFunction._IBV_QUERY_GID_TABLE.call(context.pointer(), table, room, 0, size);
      if (count < 0) {
        throw IbvFunction._IBV_QUERY_GID_TABLE.failure("read the GIDs of " + name(), -count);
      }
      List<GidEntry> entries = new ArrayList<>();
      for (int i = 0; i < count; i++) {
        Struct entry = new Struct(Structs.GID_ENTRY, table + i * size);
        Gid gid = entry.getGid("gid");
        if (entry.get("port_num") == port && !gid.equals(Gid.ZERO)) {
          GidEntry.Type type = Constants.decode(GidEntry.Type.values(), entry.getInt("gid_type"));
          entries.add(
              GidInterfaces.entry(
                  entry.getInt("gid_index"), gid, type, entry.getInt("ndev_ifindex")));
        }
      }
      return List.copyOf(entries);
    }
  }

  @Override
  public List<Integer> partitionKeys(int port) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment key = arena.allocate(JAVA_SHORT);
      String what = "read the P_Keys of " + name();
      List<Integer> keys = new ArrayList<>();
      int count = queryPort(arena, port).getInt("pkey_tbl_len");
      for (int i = 0; i < count; i++) {
        IbvFunction.IBV_QUERY_PKEY.check(what, context.pointer(), port, i, key.address());
        keys.add(Short.toUnsignedInt(key.get(JAVA_SHORT.withOrder(ByteOrder.BIG_ENDIAN), 0)));
      }
      return List.copyOf(keys);
    }
  }

  @Override
  public Map<String, Long> counters(int port) {
    return KernelFiles.counters(name(), port);
  }

  @Override
  public ProtectionDomain createProtectionDomain() {
    return context.track(new NativeDomain(context));
  }

  @Override
  public CompletionChannel createCompletionChannel() {
    return context.track(new NativeChannel(context));
  }

  @Override
  public CompletionQueue createCompletionQueue(int entries, @Nullable CompletionChannel channel) {
    long pointer =
        IbvFunction.IBV_CREATE_CQ.create(
            "create a completion queue of %d entries on %s (the limit is %d)"
                .formatted(entries, name(), limits.completionQueueEntries()),
            context.pointer(),
            entries,
            0,
            channel == null ? 0 : ((Handle) channel).pointer(),
            0);
    return context.track(new NativeCompletionQueue(context, pointer));
  }

  @Override
  public SendList newSendList(int requests, int buffersEach) {
    return new NativeSendList(requests, buffersEach);
  }

  @Override
  public ReceiveList newReceiveList(int requests, int buffersEach) {
    return new NativeReceiveList(requests, buffersEach);
  }

  @Override
  public Completions newCompletions(int capacity) {
    return new NativeCompletions(capacity);
  }

  @Override
  public int eventDescriptor() {
    return eventDescriptor;
  }

  @Override
  public @Nullable AsyncEvent nextEvent() {
    try (Arena arena = Arena.ofConfined()) {
      Struct event = Struct.allocate(arena, Structs.ASYNC_EVENT);
      if (!IbvFunction.IBV_GET_ASYNC_EVENT.getEvent(
          () -> "an event of " + name(), context.pointer(), event.address())) {
        return null;
      }
      // Destroying the subject would block for as long as the event is unacknowledged.
      IbvFunction.IBV_ACK_ASYNC_EVENT.call(event.address());
      AsyncEvent.Type type = Constants.decode(AsyncEvent.Type.values(), event.getInt("event_type"));
      return switch (type) {
        case PORT_ACTIVE,
            PORT_ERROR,
            LID_CHANGE,
            PKEY_CHANGE,
            SM_CHANGE,
            CLIENT_REREGISTER,
            GID_CHANGE ->
            new AsyncEvent(type, event.getInt("element.port_num"), null);
        default -> new AsyncEvent(type, 0, context.resources.get(event.get("element.qp")));
      };
    }
  }

  @Override
  public void close() {
    context.close();
  }

  private Struct queryPort(Arena arena, int port) {
    Struct found = Struct.allocate(arena, Structs.PORT_ATTR_HEAD);
    String what = "query port %d of %s, which has %d".formatted(port, name(), limits.ports());
    if (port < 1 || port > limits.ports()) {
      throw IbvFunction.IBV_QUERY_PORT.failure(what, Errno.EINVAL);
    }
    IbvFunction.IBV_QUERY_PORT.check(what, context.pointer(), port, found.address());
    return found;
  }
}
