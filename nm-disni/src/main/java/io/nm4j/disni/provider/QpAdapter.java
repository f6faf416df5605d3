package io.nm4j.disni.provider;

import com.ibm.disni.verbs.IbvQP;
import com.ibm.disni.verbs.IbvQPCap;
import com.ibm.disni.verbs.IbvQPInitAttr;
import io.nm4j.verbs.Attribute;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.QueuePairAttributes;
import io.nm4j.verbs.QueuePairSpec;
import io.nm4j.verbs.ReceiveList;
import io.nm4j.verbs.SendList;
import io.nm4j.verbs.libibverbs.CmId;
import java.io.IOException;

/**
 * A queue pair. Safe for any thread: each direction has a lock, which guards the list that requests
 * are built in and keeps a post from using freed memory.
 */
final class QpAdapter extends IbvQP {
  /** DiSNI 2.1 never passed this capacity on, so programs rely on a default. */
  private static final int DEFAULT_SGES = 4;

  /** The code for 2.56 ms. */
  private static final int RNR_TIMER = 16;

  private final Object sendLock = new Object();
  private final Object receiveLock = new Object();
  private final DeviceContext owner;
  private final QueuePair qp;
  private SendList sends;
  private ReceiveList receives;

  private QpAdapter(PdAdapter domain, QueuePair qp, IbvQPInitAttr attributes) throws IOException {
    super(qp.number());
    this.qp = qp;
    owner = domain.owner;
    context = owner;
    pd = domain;
    send_cq = attributes.getSend_cq();
    recv_cq = attributes.getRecv_cq();
    qp_type = IBV_QPT_RC;
    sends = owner.device.newSendList(1, qp.capacities().sendBuffers());
    receives = owner.device.newReceiveList(1, qp.capacities().receiveBuffers());
  }

  /** The caller holds the lock of the id's channel. */
  static QpAdapter create(CmId id, PdAdapter domain, IbvQPInitAttr attributes) throws IOException {
    if (attributes.getQp_type() != IBV_QPT_RC || attributes.getSrq() != 0) {
      throw new IOException("only IBV_QPT_RC is supported, with no shared receive queue");
    }
    if (!(attributes.getSend_cq() instanceof CqAdapter sent)
        || !(attributes.getRecv_cq() instanceof CqAdapter received)) {
      throw new IOException("a queue pair needs both its completion queues");
    }
    IbvQPCap wanted = attributes.cap();
    int defaultSges = Math.min(DEFAULT_SGES, domain.owner.device.limits().buffersPerRequest());
    QueuePairSpec spec =
        new QueuePairSpec(
            QueuePair.Type.RC,
            sent.queue,
            received.queue,
            null,
            new QueuePair.Capacities(
                wanted.getMax_send_wr(),
                wanted.getMax_recv_wr(),
                Math.max(wanted.getMax_send_sge(), defaultSges),
                Math.max(wanted.getMax_recv_sge(), defaultSges),
                wanted.getMax_inline_data()));
    QueuePair qp = VerbsLock.get(domain.owner.lock, () -> id.createQueuePair(domain.domain, spec));
    return new QpAdapter(domain, qp, attributes);
  }

  QueuePair.Capacities capacities() {
    return qp.capacities();
  }

  void post(PostSend.Request[] requests) throws IOException {
    synchronized (sendLock) {
      try {
        if (sends.capacity() < requests.length) {
          sends = owner.device.newSendList(requests.length, capacities().sendBuffers());
        }
        sends.clear();
        for (PostSend.Request request : requests) {
          request.addTo(sends);
        }
        qp.post(sends);
      } catch (RuntimeException e) {
        throw VerbsLock.toIoException(e);
      }
    }
  }

  void post(PostReceive.Request[] requests) throws IOException {
    synchronized (receiveLock) {
      try {
        if (receives.capacity() < requests.length) {
          receives = owner.device.newReceiveList(requests.length, capacities().receiveBuffers());
        }
        receives.clear();
        for (PostReceive.Request request : requests) {
          request.addTo(receives);
        }
        qp.post(receives);
      } catch (RuntimeException e) {
        throw VerbsLock.toIoException(e);
      }
    }
  }

  void shortenRnrTimer() throws IOException {
    QueuePairAttributes change =
        QueuePairAttributes.to(QueuePair.State.RTS).with(Attribute.MIN_RNR_TIMER, RNR_TIMER);
    VerbsLock.run(sendLock, () -> qp.modify(change));
  }

  /** The caller holds the lock of the id's channel. */
  void destroy() throws IOException {
    synchronized (sendLock) {
      synchronized (receiveLock) {
        VerbsLock.run(owner.lock, qp::close);
        close();
      }
    }
  }
}
