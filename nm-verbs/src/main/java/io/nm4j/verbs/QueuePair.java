package io.nm4j.verbs;

/** A send queue and a receive queue. Only signalled sends, and failed ones, are reported. */
public interface QueuePair extends Resource {
  /** The queue pair number to which multicast datagrams are sent. */
  int MULTICAST = 0xffffff;

  /** The transport service. */
  enum Type {
    /** Reliable connection. */
    RC,
    /** Unreliable connection: sends and writes, with no acknowledgement. */
    UC,
    /** Unreliable datagram: sends of at most one MTU. */
    UD
  }

  /** In the order of {@code ibv_qp_state}. */
  enum State {
    RESET,
    INIT,
    /** Ready to receive. */
    RTR,
    /** Ready to send. */
    RTS,
    /** Send queue drained. */
    SQD,
    /** A UC or UD send failed. Receiving goes on, and a move to RTS resumes sending. */
    SQE,
    /** Every request is flushed. Left only through RESET. */
    ERROR
  }

  /** The sizes of the queues, in requests, and of one request. */
  record Capacities(
      int sendDepth, int receiveDepth, int sendBuffers, int receiveBuffers, int inlineBytes) {}

  /** 24 bits. A device may give the number to a new queue pair once this one is closed. */
  int number();

  /** What the device granted, which is at least what was asked for. */
  Capacities capacities();

  /** Changes state. A missing or extra attribute fails, and changes nothing. */
  void modify(QueuePairAttributes change);

  /** The present state and attributes. Those never set have no meaningful value. */
  QueuePairAttributes query();

  /**
   * Posts the requests in order, and empties the list whatever happens.
   *
   * @throws VerbsException at the first request refused, with {@code ENOMEM} if the queue is full;
   *     {@link VerbsException#accepted} says how many went before it
   */
  void post(SendList sends);

  /** Posts as {@link #post(SendList)} does. Not for a queue pair on a shared receive queue. */
  void post(ReceiveList receives);

  /** Makes a UD queue pair receive the group's datagrams. The LID is ignored on Ethernet. */
  void attach(Gid group, int lid);

  void detach(Gid group, int lid);
}
