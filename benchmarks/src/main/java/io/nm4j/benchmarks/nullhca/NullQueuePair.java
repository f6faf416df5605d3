package io.nm4j.benchmarks.nullhca;

import io.nm4j.verbs.Attribute;
import io.nm4j.verbs.Gid;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.QueuePairAttributes;
import io.nm4j.verbs.QueuePairSpec;
import io.nm4j.verbs.ReceiveList;
import io.nm4j.verbs.SendList;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Delivers and completes each send inside the call that posts it. */
final class NullQueuePair implements QueuePair {
  /** InfiniBand keeps 0 and 1 for management. */
  private static final int FIRST_NUMBER = 2;

  private final NullFabric fabric;
  private final int number;
  private final Capacities capacities;
  private final NullCompletionQueue completions;
  private final @Nullable NullReceiveQueue receives;
  private QueuePairAttributes lastChange = QueuePairAttributes.to(State.RESET);
  private @Nullable NullQueuePair peer;

  /** Takes a specification with one completion queue for both directions. */
  NullQueuePair(NullFabric fabric, QueuePairSpec spec) {
    this.fabric = fabric;
    number = FIRST_NUMBER + fabric.queuePairs.size();
    capacities = spec.capacities();
    completions = (NullCompletionQueue) spec.sendCompletions();
    receives = (NullReceiveQueue) spec.sharedReceives();
  }

  @Override
  public void post(SendList sends) {
    NullWorkRequests requests = (NullWorkRequests) sends;
    for (int i = 0; i < requests.size(); i++) {
      if (peer != null && (requests.flags[i] & NullWorkRequests.IS_SEND) != 0) {
        peer.receive(requests.addresses[i], requests.lengths[i], requests.immediates[i]);
      }
      if ((requests.flags[i] & SendList.SIGNALLED) != 0) {
        completions.add(
            requests.ids[i], number, NullCompletionQueue.SENT, NullWorkRequests.NO_IMMEDIATE);
      }
    }
    requests.clear();
  }

  /** Only a datagram queue pair posts its own receives, and no datagram ever arrives. */
  @Override
  public void post(ReceiveList own) {
    own.clear();
  }

  @Override
  public int number() {
    return number;
  }

  @Override
  public Capacities capacities() {
    return capacities;
  }

  @Override
  public void modify(QueuePairAttributes change) {
    lastChange = change;
    if (change.values().containsKey(Attribute.DEST_QPN)) {
      peer = fabric.queuePairs.get(change.get(Attribute.DEST_QPN) - FIRST_NUMBER);
    }
  }

  @Override
  public QueuePairAttributes query() {
    return lastChange;
  }

  @Override
  public void attach(Gid group, int lid) {}

  @Override
  public void detach(Gid group, int lid) {}

  /** Its buffers may be freed next, so the peer must send no more. */
  @Override
  public void close() {
    if (peer != null) {
      peer.peer = null;
    }
  }

  private void receive(long from, int length, long immediate) {
    completions.add(Objects.requireNonNull(receives).fill(from, length), number, length, immediate);
  }
}
