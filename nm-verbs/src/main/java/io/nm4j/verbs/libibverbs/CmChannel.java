package io.nm4j.verbs.libibverbs;

import static io.nm4j.ffi.Native.MEMORY;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.nm4j.ffi.Errno;
import io.nm4j.ffi.Fd;
import io.nm4j.verbs.Resource;
import io.nm4j.verbs.VerbsException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Connection management by IP address, through librdmacm: a set of {@link CmId}s and the queue of
 * their events. A channel and its ids are used by one thread at a time. No call waits for a peer.
 */
public final class CmChannel implements Resource {
  /** By pointer, which is how events name them. */
  private final Map<Long, CmId> ids = new HashMap<>();

  private final int descriptor;
  private long pointer;

  private CmChannel(long pointer) {
    this.pointer = pointer;
    descriptor = new Struct(CmStructs.EVENT_CHANNEL, pointer).getInt("fd");
    Fd.setNonBlocking(descriptor);
  }

  /**
   * Loads the library and opens a channel.
   *
   * @throws VerbsException if it cannot be used here, saying why and what to do
   */
  public static CmChannel open() {
    if (Libibverbs.load().deviceNames().isEmpty()) {
      throw new VerbsException(
          VerbsException.ENODEV,
          "this machine has no RDMA device; Soft-RoCE makes one of any Ethernet interface:"
              + " \"rdma link add rxe0 type rxe netdev eth0\"");
    }
    CmFunction.LIBRARY.requireLoaded();
    long pointer = CmFunction.RDMA_CREATE_EVENT_CHANNEL.call();
    if (pointer == 0) {
      int errno = Errno.last();
      throw new VerbsException(
          errno,
          "cannot open /dev/infiniband/rdma_cm, which the kernel module rdma_ucm provides: "
              + Errno.describe(errno));
    }
    return new CmChannel(pointer);
  }

  /** A descriptor that is readable while {@link #nextEvent} has something. Do not read it. */
  public int descriptor() {
    return descriptor;
  }

  /** Creates an id for one reliable connection, or for one listener. */
  public CmId createId() {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment id = arena.allocate(JAVA_LONG);
      CmFunction.RDMA_CREATE_ID.check(
          "create a connection id", pointer(), id.address(), 0, CmConstants.RDMA_PS_TCP);
      return id(id.get(JAVA_LONG, 0));
    }
  }

  /** Takes and acknowledges the oldest event, or returns null at once. */
  public @Nullable CmEvent nextEvent() {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment result = arena.allocate(JAVA_LONG);
      if (!CmFunction.RDMA_GET_CM_EVENT.getEvent(
          () -> "a connection event", pointer(), result.address())) {
        return null;
      }
      Struct event = new Struct(CmStructs.EVENT, result.get(JAVA_LONG, 0));
      try {
        return new CmEvent(
            Constants.decode(CmEvent.Type.values(), event.getInt("event")),
            id(event.get("id")),
            ids.get(event.get("listen_id")),
            event.getInt("status"),
            privateData(event));
      } finally {
        // Destroying the id would block for as long as the event is unacknowledged.
        CmFunction.RDMA_ACK_CM_EVENT.call(event.address());
      }
    }
  }

  /** Closes the channel, and any ids that are left. */
  @Override
  public void close() {
    if (pointer != 0) {
      List.copyOf(ids.values()).forEach(CmId::close);
      CmFunction.RDMA_DESTROY_EVENT_CHANNEL.call(pointer);
      pointer = 0;
    }
  }

  private CmId id(long id) {
    return ids.computeIfAbsent(id, _ -> new CmId(id, () -> ids.remove(id)));
  }

  private long pointer() {
    return Handle.requireOpen(pointer, "the event channel");
  }

  private static MemorySegment privateData(Struct event) {
    long data = event.get("param.conn.private_data");
    long length = event.get("param.conn.private_data_len");
    return data == 0 || length == 0
        ? MemorySegment.NULL
        : Arena.ofAuto().allocate(length).copyFrom(MEMORY.asSlice(data, length));
  }
}
