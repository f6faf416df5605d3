package io.nm4j.verbs;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An open HCA. Ports count from 1. */
public interface Device extends Resource {
  /** In the order of {@code ibv_transport_type}. RoCE uses InfiniBand's transport. */
  enum Transport {
    INFINIBAND,
    IWARP,
    USNIC,
    USNIC_UDP,
    UNSPECIFIED
  }

  String name();

  Transport transport();

  /** Whether the calling process may run on a processor of the device's NUMA node. */
  boolean isOnOwnNumaNode();

  /** The node GUID. */
  long guid();

  DeviceLimits limits();

  /** How many bytes this process may register in all, or {@code Long.MAX_VALUE} for no limit. */
  long lockedMemoryLimit();

  /** The port as it is now. */
  Port port(int port);

  /** The entries of the GID table that are in use, by rising index. Indexes have holes. */
  List<GidEntry> gids(int port);

  /** The P_Key table. The top bit of each 16-bit key marks full membership. */
  List<Integer> partitionKeys(int port);

  /** The port's counters by name. Which ones exist depends on the device. */
  Map<String, Long> counters(int port);

  ProtectionDomain createProtectionDomain();

  CompletionChannel createCompletionChannel();

  /** Creates a queue of at least {@code entries}, which can be armed only if it has a channel. */
  CompletionQueue createCompletionQueue(int entries, @Nullable CompletionChannel channel);

  /** A list for any queue pair of this device, with room for {@code buffersEach} per request. */
  SendList newSendList(int requests, int buffersEach);

  /** A list for any receive queue of this device, with room for {@code buffersEach} per request. */
  ReceiveList newReceiveList(int requests, int buffersEach);

  /** A batch for any completion queue of this device. */
  Completions newCompletions(int capacity);

  /** A descriptor that is readable while {@link #nextEvent} has something. Do not read it. */
  int eventDescriptor();

  /** Takes and acknowledges the oldest asynchronous event, or returns null at once. */
  @Nullable AsyncEvent nextEvent();
}
