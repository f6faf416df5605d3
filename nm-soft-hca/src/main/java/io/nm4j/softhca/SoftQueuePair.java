package io.nm4j.softhca;

import io.nm4j.softhca.wire.Operation;
import io.nm4j.softhca.wire.Packet;
import io.nm4j.verbs.AddressVector;
import io.nm4j.verbs.AsyncEvent;
import io.nm4j.verbs.Attribute;
import io.nm4j.verbs.DeviceLimits;
import io.nm4j.verbs.Gid;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.QueuePairAttributes;
import io.nm4j.verbs.QueuePairSpec;
import io.nm4j.verbs.ReceiveList;
import io.nm4j.verbs.SendList;
import io.nm4j.verbs.SharedReceiveQueue;
import io.nm4j.verbs.VerbsException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A queue pair's states and attributes. Its requester and responder do the transport. */
final class SoftQueuePair extends SoftResource implements QueuePair {
  private static final String CREATE = "create a queue pair";

  final SoftDomain domain;
  final Type type;
  final ReceiveHandler receiver;
  final SendQueue sends;
  private final int number;
  private final Capacities capacities;
  private final SoftCompletionQueue sendCompletions;
  private final SoftCompletionQueue receiveCompletions;
  private final Map<Attribute, Integer> attributes = new EnumMap<>(Attribute.class);
  private final List<Gid> groups = new ArrayList<>(0);
  private State state = State.RESET;
  private @Nullable AddressVector vector;
  private SoftPort.@Nullable Path path;

  // Each exists only in the states in which it works, so a stale task can detect its replacement.
  private @Nullable Responder responder;
  private @Nullable Requester requester;

  private boolean established;
  private boolean flushScheduled;
  private boolean lastWqePending;

  SoftQueuePair(SoftDomain domain, QueuePairSpec spec) {
    super(domain.device, "a queue pair");
    this.domain = domain;
    type = spec.type();
    sendCompletions = device.checkOwned(spec.sendCompletions(), SoftCompletionQueue.class);
    receiveCompletions = device.checkOwned(spec.receiveCompletions(), SoftCompletionQueue.class);
    SharedReceiveQueue wanted = spec.sharedReceives();
    var shared = wanted == null ? null : device.checkOwned(wanted, SoftSharedReceiveQueue.class);
    capacities = grant(adapter, spec);
    Costs costs = adapter.profile.costs();
    lockQueue(
        Costs.queueBytes(capacities.sendDepth(), costs.sendEntryBytes())
            + Costs.queueBytes(capacities.receiveDepth(), costs.receiveEntryBytes()));
    adapter.runCommand(costs.createNanos());
    number = adapter.queuePairs.freeNumber();
    sends = new SendQueue(this, sendCompletions);
    receiver = new ReceiveHandler(this, receiveCompletions, shared);
    dependOn(sendCompletions);
    dependOn(receiveCompletions);
    if (shared != null) {
      dependOn(shared);
    }
    adapter.queuePairs.add(this);
  }

  private static Capacities grant(Adapter adapter, QueuePairSpec spec) {
    DeviceLimits limits = adapter.limits;
    Capacities c = spec.capacities();
    if (spec.sharedReceives() != null) {
      c = new Capacities(c.sendDepth(), 0, c.sendBuffers(), 0, c.inlineBytes());
    }
    if (!adapter.profile.hasService(spec.type())) {
      throw adapter.error(VerbsException.EOPNOTSUPP, CREATE, "Operation not supported");
    }
    int buffers = limits.buffersPerRequest();
    adapter.require(CREATE, "the send depth", c.sendDepth(), 0, limits.queueDepth());
    adapter.require(CREATE, "the receive depth", c.receiveDepth(), 0, limits.queueDepth());
    adapter.require(CREATE, "the send buffer count", c.sendBuffers(), 0, buffers);
    adapter.require(CREATE, "the receive buffer count", c.receiveBuffers(), 0, buffers);
    adapter.require(CREATE, "the inline size", c.inlineBytes(), 0, adapter.profile.inlineBytes());
    if (adapter.queuePairs.size() >= limits.queuePairs()) {
      throw adapter.error(
          VerbsException.ENOMEM, CREATE, "all " + limits.queuePairs() + " are in use");
    }
    return c;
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
    synchronized (adapter) {
      checkOpen();
      StateTransitions.check(adapter, type, state, change);
      if (change.path() != null) {
        path = adapter.port.resolve(change.path());
        vector = change.path();
      }
      adapter.runCommand(adapter.profile.costs().modifyNanos());
      attributes.putAll(change.values());
      switch (change.state()) {
        case RESET -> reset();
        case ERROR -> enterError();
        case RTR -> responder = type == Type.UD ? null : new Responder(this);
        case RTS -> {
          if (state == State.RTR) {
            requester =
                type == Type.RC ? new ReliableRequester(this) : new UnreliableRequester(this);
          } else if (state == State.SQE) {
            sends.flush();
          }
        }
        default -> {}
      }
      state = change.state();
    }
  }

  @Override
  public QueuePairAttributes query() {
    synchronized (adapter) {
      checkOpen();
      return new QueuePairAttributes(state, attributes, vector);
    }
  }

  @Override
  public void post(SendList list) {
    ((SoftSendList) list).post(this, this::postSend);
  }

  @Override
  public void post(ReceiveList list) {
    ((SoftReceiveList) list).post(this, this::postReceive);
  }

  @Override
  public void attach(Gid group, int lid) {
    synchronized (adapter) {
      checkOpen();
      boolean lidFits = adapter.port.settings().lid() == 0 || (lid >= 0xc000 && lid < 0xffff);
      if (type != Type.UD || !group.isMulticast() || !lidFits) {
        throw adapter.error(
            VerbsException.EINVAL, "join " + group, "that takes UD and a multicast GID and LID");
      } else if (!groups.contains(group)) {
        if (!device.isKilled() && !adapter.queuePairs.attach(group, this)) {
          throw adapter.error(
              VerbsException.ENOMEM, "join " + group, "it is in all the groups that it can be");
        }
        groups.add(group);
      }
    }
  }

  @Override
  public void detach(Gid group, int lid) {
    synchronized (adapter) {
      checkOpen();
      if (!groups.remove(group)) {
        throw adapter.error(VerbsException.EINVAL, "leave " + group, "it was not joined");
      }
      adapter.queuePairs.detach(group, this);
    }
  }

  int get(Attribute attribute) {
    return attributes.getOrDefault(attribute, 0);
  }

  /** The most payload in one packet. */
  int mtu() {
    return type == Type.UD ? adapter.port.settings().mtu() : get(Attribute.PATH_MTU);
  }

  boolean reportsTo(SoftCompletionQueue queue) {
    return queue.equals(sendCompletions) || queue.equals(receiveCompletions);
  }

  boolean isSending(Requester candidate) {
    return candidate.equals(requester) && state == State.RTS && !device.isKilled();
  }

  boolean isResponding(Responder candidate) {
    return candidate.equals(responder) && !device.isKilled();
  }

  /** A packet for the other end of the connection. */
  Packet packet(Operation operation, int psn) {
    return packet(Objects.requireNonNull(path), get(Attribute.DEST_QPN), operation, psn);
  }

  Packet packet(SoftPort.Path via, int destination, Operation operation, int psn) {
    Packet packet = new Packet(via.route(), type, operation);
    packet.partitionKey = adapter.port.partitionKey(get(Attribute.PKEY_INDEX));
    packet.queuePair = destination;
    packet.psn = psn;
    return packet;
  }

  void transmit(Packet packet) {
    adapter.port.transmit(Objects.requireNonNull(path), packet);
  }

  void receive(Packet packet) {
    SoftPort port = adapter.port;
    boolean receiving = state == State.RTR || state == State.RTS || state == State.SQE;
    boolean wrongSource = path != null && !packet.route.isReverseOf(path.route());
    if (!receiving || packet.service != type || wrongSource) {
      port.count(PortCounter.RECEIVE_DISCARDS);
    } else if (!port.matches(get(Attribute.PKEY_INDEX), packet.partitionKey)) {
      port.count(PortCounter.PKEY_VIOLATIONS);
    } else if (packet.operation.isResponse()) {
      if (requester instanceof ReliableRequester reliable) {
        reliable.receive(packet);
      }
    } else if (responder != null) {
      if (state == State.RTR && !established) {
        established = true;
        device.raise(AsyncEvent.Type.COMMUNICATION_ESTABLISHED, this);
      }
      responder.receive(packet);
    } else if (packet.queueKey == get(Attribute.QKEY)) {
      receiver.receiveDatagram(packet);
    } else {
      port.count(PortCounter.QKEY_VIOLATIONS);
    }
  }

  void enterError() {
    if (state != State.ERROR) {
      state = State.ERROR;
      requester = null;
      responder = null;
      lastWqePending = receiver.isShared() && adapter.profile.lastWqeEvent();
      scheduleFlush();
    }
  }

  void breakIfConnected() {
    if (type == Type.RC && state == State.RTS) {
      device.raise(AsyncEvent.Type.QP_FATAL, this);
      enterError();
    }
  }

  /** An unreliable send has failed, which stops only the send queue. */
  void enterSendError() {
    if (state == State.RTS) {
      state = State.SQE;
      scheduleFlush();
    }
  }

  @Override
  void release() {
    if (!groups.isEmpty()) {
      throw adapter.error(
          VerbsException.EBUSY, "close a queue pair", "first detach it from " + groups);
    }
    adapter.runCommand(adapter.profile.costs().createNanos());
    reset();
  }

  @Override
  void unregister() {
    groups.forEach(group -> adapter.queuePairs.detach(group, this));
    adapter.queuePairs.remove(this);
  }

  private void postSend(SendRequest request) {
    if (state == State.ERROR || state == State.SQE) {
      sends.add(request);
      scheduleFlush();
    } else if (requester == null) {
      throw adapter.error(VerbsException.EINVAL, "post a send", "the state is " + state);
    } else {
      sends.add(request);
      requester.posted(request);
    }
  }

  private void postReceive(Request request) {
    if (state == State.RESET || receiver.isShared()) {
      throw adapter.error(
          VerbsException.EINVAL,
          "post a receive",
          receiver.isShared() ? "the queue pair uses a shared queue" : "the state is RESET");
    }
    receiver.add(request);
    if (state == State.ERROR) {
      scheduleFlush();
    }
  }

  /** Hardware flushes asynchronously, not within the call that caused it. */
  private void scheduleFlush() {
    if (!flushScheduled) {
      flushScheduled = true;
      adapter.fabric.defer(this::flush);
    }
  }

  private void flush() {
    flushScheduled = false;
    if (state == State.ERROR || state == State.SQE) {
      sends.flush();
    }
    if (state == State.ERROR) {
      receiver.flush();
      if (lastWqePending && !device.isKilled()) {
        lastWqePending = false;
        device.raise(AsyncEvent.Type.LAST_WQE_REACHED, this);
      }
    }
  }

  private void reset() {
    state = State.RESET;
    requester = null;
    responder = null;
    path = null;
    vector = null;
    established = false;
    attributes.clear();
    sendCompletions.purge(this);
    receiveCompletions.purge(this);
    sends.clear();
    receiver.clear();
  }
}
