package io.nm4j.integration.verbs;

import static io.nm4j.verbs.Attribute.ACCESS_FLAGS;
import static io.nm4j.verbs.Attribute.DEST_QPN;
import static io.nm4j.verbs.Attribute.MAX_DEST_RD_ATOMIC;
import static io.nm4j.verbs.Attribute.MAX_QP_RD_ATOMIC;
import static io.nm4j.verbs.Attribute.MIN_RNR_TIMER;
import static io.nm4j.verbs.Attribute.PATH_MTU;
import static io.nm4j.verbs.Attribute.PKEY_INDEX;
import static io.nm4j.verbs.Attribute.PORT;
import static io.nm4j.verbs.Attribute.QKEY;
import static io.nm4j.verbs.Attribute.RETRY_CNT;
import static io.nm4j.verbs.Attribute.RNR_RETRY;
import static io.nm4j.verbs.Attribute.RQ_PSN;
import static io.nm4j.verbs.Attribute.SQ_PSN;
import static io.nm4j.verbs.Attribute.TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nm4j.ffi.Epoll;
import io.nm4j.softhca.fabric.SimulatedFabric;
import io.nm4j.verbs.Access;
import io.nm4j.verbs.AddressVector;
import io.nm4j.verbs.AsyncEvent;
import io.nm4j.verbs.Attribute;
import io.nm4j.verbs.Device;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.QueuePair.State;
import io.nm4j.verbs.QueuePairAttributes;
import io.nm4j.verbs.Resource;
import io.nm4j.verbs.Status;
import io.nm4j.verbs.VerbsException;
import java.util.EnumMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.assertj.core.api.InstanceOfAssertFactories;

/** Two ends, and the ways to connect them and to wait for them, in real or in virtual time. */
final class Fixture implements AutoCloseable {
  static final int MTU = 1024;
  static final int QUEUE_KEY = 0x1234567;

  /** Close to the wrap, so that most tests cross it. */
  static final int FIRST_PSN = 0xfffffd;

  private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(60);

  record Connection(QueuePair a, QueuePair b) {}

  final End a;
  final End b;

  /** What {@link #connect} sets. A test may change it first. */
  final Map<Attribute, Integer> attributes =
      new EnumMap<>(
          Map.of(
              ACCESS_FLAGS, Access.ALL,
              PKEY_INDEX, 0,
              PATH_MTU, MTU,
              MAX_DEST_RD_ATOMIC, 4,
              MAX_QP_RD_ATOMIC, 4,
              MIN_RNR_TIMER, 14,
              RETRY_CNT, 6,
              RNR_RETRY, 7,
              TIMEOUT, 18));

  private final SimulatedFabric simulation;
  private final Set<Difference> differences;

  /** The simulation is null in real time. */
  Fixture(Device a, Device b, SimulatedFabric simulation, Set<Difference> differences) {
    this.a = new End(a);
    this.b = new End(b);
    this.simulation = simulation;
    this.differences = differences;
  }

  static VerbsException assertRefused(int errno, Runnable verb) {
    return assertThatThrownBy(verb::run)
        .asInstanceOf(InstanceOfAssertFactories.type(VerbsException.class))
        .returns(errno, VerbsException::errno)
        .actual();
  }

  boolean shows(Difference difference) {
    return differences.contains(difference);
  }

  Connection connect(QueuePair.Type type) {
    return connect(type, a.queuePair(type), b.queuePair(type));
  }

  Connection connect(QueuePair.Type type, QueuePair ours, QueuePair theirs) {
    start(type, ours, a.pathTo(b), theirs.number());
    start(type, theirs, b.pathTo(a), ours.number());
    return new Connection(ours, theirs);
  }

  void start(QueuePair.Type type, QueuePair queuePair, AddressVector path, int peer) {
    queuePair.modify(toInit());
    queuePair.modify(toRtr(type, path, peer));
    queuePair.modify(toRts(type));
  }

  QueuePairAttributes toInit() {
    return change(State.INIT, PKEY_INDEX, ACCESS_FLAGS).with(PORT, 1);
  }

  QueuePairAttributes toRtr(QueuePair.Type type, AddressVector path, int peer) {
    QueuePairAttributes change =
        type == QueuePair.Type.RC
            ? change(State.RTR, PATH_MTU, MAX_DEST_RD_ATOMIC, MIN_RNR_TIMER)
            : change(State.RTR, PATH_MTU);
    return change.withPath(path).with(DEST_QPN, peer).with(RQ_PSN, FIRST_PSN);
  }

  QueuePairAttributes toRts(QueuePair.Type type) {
    QueuePairAttributes change =
        type == QueuePair.Type.RC
            ? change(State.RTS, MAX_QP_RD_ATOMIC, RETRY_CNT, RNR_RETRY, TIMEOUT)
            : change(State.RTS);
    return change.with(SQ_PSN, FIRST_PSN);
  }

  QueuePair datagrams(End end) {
    QueuePair queuePair = end.queuePair(QueuePair.Type.UD);
    queuePair.modify(change(State.INIT, PKEY_INDEX).with(PORT, 1).with(QKEY, QUEUE_KEY));
    queuePair.modify(change(State.RTR));
    queuePair.modify(toRts(QueuePair.Type.UD));
    return queuePair;
  }

  /** Waits for something other than null or false. */
  <T> T await(String what, Supplier<T> condition) {
    long start = now();
    while (true) {
      T result = condition.get();
      if (result != null && !result.equals(false)) {
        return result;
      } else if (now() - start > PATIENCE_NANOS || (simulation != null && !simulation.step())) {
        throw new AssertionError("waited in vain for " + what);
      } else if (simulation == null) {
        LockSupport.parkNanos(200_000);
      }
    }
  }

  End.Done next(End end) {
    return await("a completion", end::poll);
  }

  /** Checks the id and the status of the next completion. */
  End.Done expect(End end, long id, Status status) {
    return assertThat(next(end))
        .returns(status, End.Done::status)
        .returns(id, End.Done::id)
        .actual();
  }

  End.Done expect(End end, long id) {
    return expect(end, id, Status.SUCCESS);
  }

  void expectEvent(End end, AsyncEvent.Type type, Resource subject) {
    await(type.toString(), () -> end.events().contains(new AsyncEvent(type, 0, subject)));
  }

  void expectState(QueuePair queuePair, State state) {
    await("the state " + state, () -> queuePair.query().state() == state);
  }

  boolean isReadable(int descriptor) {
    if (simulation != null) {
      return simulation.isReadable(descriptor);
    }
    try (Epoll epoll = new Epoll()) {
      epoll.add(descriptor);
      return epoll.poll(new int[1]) == 1;
    }
  }

  @Override
  public void close() {
    try (b) {
      a.close();
    }
  }

  private long now() {
    return simulation == null ? System.nanoTime() : simulation.now();
  }

  private QueuePairAttributes change(State state, Attribute... names) {
    QueuePairAttributes change = QueuePairAttributes.to(state);
    for (Attribute name : names) {
      change = change.with(name, attributes.get(name));
    }
    return change;
  }
}
