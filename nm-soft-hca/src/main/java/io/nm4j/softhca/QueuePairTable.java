package io.nm4j.softhca;

import io.nm4j.softhca.wire.Packet;
import io.nm4j.verbs.Gid;
import io.nm4j.verbs.QueuePair;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An adapter's queue pairs, by number and by multicast group. The lowest free number is always
 * taken, so that code which confuses a queue pair with its predecessor fails at once.
 */
final class QueuePairTable {
  /** Numbers 0 and 1 belong to subnet management. */
  private static final int FIRST_NUMBER = 2;

  private final Fabric fabric;
  private final SoftPort port;
  private final BitSet used = new BitSet();
  private final List<@Nullable SoftQueuePair> slots = new ArrayList<>();
  private final Map<Gid, List<SoftQueuePair>> groups = new HashMap<>();

  QueuePairTable(Fabric fabric, SoftPort port) {
    this.fabric = fabric;
    this.port = port;
  }

  int size() {
    return used.cardinality();
  }

  int freeNumber() {
    return FIRST_NUMBER + used.nextClearBit(0);
  }

  void add(SoftQueuePair queuePair) {
    int slot = queuePair.number() - FIRST_NUMBER;
    used.set(slot);
    if (slot == slots.size()) {
      slots.add(null);
    }
    slots.set(slot, queuePair);
  }

  void remove(SoftQueuePair queuePair) {
    used.clear(queuePair.number() - FIRST_NUMBER);
    slots.set(queuePair.number() - FIRST_NUMBER, null);
  }

  /** Returns false if the adapter can be in no more groups. */
  boolean attach(Gid group, SoftQueuePair member) {
    if (!groups.containsKey(group)) {
      if (groups.size() == Profile.MULTICAST_GROUPS) {
        return false;
      }
      fabric.join(group);
    }
    groups.computeIfAbsent(group, _ -> new ArrayList<>()).add(member);
    return true;
  }

  void detach(Gid group, SoftQueuePair member) {
    List<SoftQueuePair> members = groups.get(group);
    if (members != null && members.remove(member) && members.isEmpty()) {
      groups.remove(group);
      fabric.leave(group);
    }
  }

  void deliver(Packet packet) {
    if (packet.route.isMulticast() && packet.queuePair == QueuePair.MULTICAST) {
      groups.getOrDefault(packet.route.destination(), List.of()).forEach(q -> q.receive(packet));
      return;
    }
    int slot = packet.queuePair - FIRST_NUMBER;
    SoftQueuePair target = slot >= 0 && slot < slots.size() ? slots.get(slot) : null;
    if (target == null || packet.route.isMulticast()) {
      port.count(PortCounter.RECEIVE_DISCARDS);
    } else {
      target.receive(packet);
    }
  }
}
