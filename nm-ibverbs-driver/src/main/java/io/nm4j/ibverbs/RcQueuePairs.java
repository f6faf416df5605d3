package io.nm4j.ibverbs;

import io.nm4j.srq.ReceivePool;
import io.nm4j.udconnect.connect.QueuePairInfo;
import io.nm4j.udconnect.datagram.ContextAddress;
import io.nm4j.verbs.Access;
import io.nm4j.verbs.Attribute;
import io.nm4j.verbs.CompletionQueue;
import io.nm4j.verbs.DeviceLimits;
import io.nm4j.verbs.ProtectionDomain;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.QueuePair.State;
import io.nm4j.verbs.QueuePairAttributes;
import io.nm4j.verbs.QueuePairSpec;
import io.nm4j.verbs.VerbsException;

/** Makes reliable queue pairs, and takes them through their states. Owned by the engine. */
final class RcQueuePairs {
  /** No verb reports the inline limit. The first fills a 256-byte mlx5 request. */
  private static final int[] INLINE_SIZES = {220, 92, 28, 0};

  private static final int MAX_READS = 16;
  private static final int RNR_RETRY_UNLIMITED = 7;

  /** Credits keep receive buffers from running out, so this wait is rare, or the peer is paused. */
  private static final int RNR_PAUSE_640_MICROS = 12;

  final BufferRegistrar registrar;

  private final ProtectionDomain domain;
  private final DeviceLimits limits;
  private final CompletionQueue completions;
  private final ReceivePool receives;
  private final int sendDepth;
  private final KeepaliveTiming timing;
  private int inlineChoice;

  RcQueuePairs(
      ProtectionDomain domain,
      DeviceLimits limits,
      BufferRegistrar registrar,
      CompletionQueue completions,
      ReceivePool receives,
      int sendDepth,
      KeepaliveTiming timing) {
    this.domain = domain;
    this.limits = limits;
    this.registrar = registrar;
    this.completions = completions;
    this.receives = receives;
    this.sendDepth = sendDepth;
    this.timing = timing;
  }

  int readsServed() {
    return Math.min(MAX_READS, limits.readsServed());
  }

  int readsIssued(QueuePairInfo theirs) {
    return Math.min(theirs.readsServed(), limits.readsIssued());
  }

  /** Whether a new queue pair would have somewhere to receive. */
  boolean canReceive() {
    return receives.sharedQueue() != null || receives.nextDepth() > 0;
  }

  /** Returns a queue pair in the state INIT. */
  QueuePair create(PortConfig port) {
    QueuePair queuePair = createWithMostInline();
    int atomics = limits.atomics() == DeviceLimits.Atomics.NONE ? 0 : Access.REMOTE_ATOMIC;
    try {
      // Keepalives need REMOTE_WRITE. A peer can still touch only regions that allow it too.
      queuePair.modify(
          QueuePairAttributes.to(State.INIT)
              .with(Attribute.PKEY_INDEX, port.partitionKeyIndex())
              .with(Attribute.PORT, port.number())
              .with(Attribute.ACCESS_FLAGS, Access.REMOTE_WRITE | Access.REMOTE_READ | atomics));
      receives.attach(queuePair);
      return queuePair;
    } catch (VerbsException e) {
      destroy(queuePair);
      throw e;
    }
  }

  void connect(
      PortConfig port,
      QueuePair queuePair,
      QueuePairInfo ours,
      ContextAddress remote,
      QueuePairInfo theirs) {
    queuePair.modify(
        QueuePairAttributes.to(State.RTR)
            .withPath(port.pathTo(remote))
            .with(Attribute.PATH_MTU, port.pathMtu(remote))
            .with(Attribute.DEST_QPN, theirs.queuePair())
            .with(Attribute.RQ_PSN, ours.firstPsn())
            .with(Attribute.MAX_DEST_RD_ATOMIC, ours.readsServed())
            .with(Attribute.MIN_RNR_TIMER, RNR_PAUSE_640_MICROS));
    queuePair.modify(
        QueuePairAttributes.to(State.RTS)
            .with(Attribute.SQ_PSN, theirs.firstPsn())
            .with(Attribute.MAX_QP_RD_ATOMIC, readsIssued(theirs))
            .with(Attribute.RETRY_CNT, KeepaliveTiming.RETRIES)
            .with(Attribute.RNR_RETRY, RNR_RETRY_UNLIMITED)
            .with(Attribute.TIMEOUT, timing.ackTimeout()));
  }

  void destroy(QueuePair queuePair) {
    queuePair.close();
    receives.detach(queuePair);
  }

  private QueuePair createWithMostInline() {
    int depth = receives.nextDepth();
    for (int choice = inlineChoice; ; choice++) {
      var capacities =
          new QueuePair.Capacities(sendDepth, depth, 1, Math.min(depth, 1), INLINE_SIZES[choice]);
      try {
        QueuePair queuePair =
            domain.createQueuePair(
                new QueuePairSpec(
                    QueuePair.Type.RC,
                    completions,
                    completions,
                    receives.sharedQueue(),
                    capacities));
        inlineChoice = choice;
        return queuePair;
      } catch (VerbsException e) {
        if (choice == INLINE_SIZES.length - 1) {
          throw e;
        }
      }
    }
  }
}
