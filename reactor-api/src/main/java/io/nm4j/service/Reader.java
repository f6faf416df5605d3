package io.nm4j.service;

import io.nm4j.core.failure.Failure;
import io.nm4j.core.progress.Loop;
import io.nm4j.core.receive.Arrival;
import io.nm4j.core.receive.Receive;
import java.util.concurrent.atomic.AtomicLong;

/**
 * One subscriber to a connection's messages. Its public methods are for any thread; the engine
 * calls the protected ones, which must not throw.
 */
public abstract class Reader extends Receive {
  private final Inbound inbound;
  private final Loop loop;

  /** All the demand there has been, which outlives the receive that the gate knows. */
  private final AtomicLong requested = new AtomicLong();

  private volatile boolean detached;
  private volatile boolean stopped;
  private long given;

  protected Reader(Channel channel) {
    super(channel.inbound.selector(), null);
    inbound = channel.inbound;
    loop = inbound.gate.loop();
  }

  /** The next message, for one unit of demand. */
  protected abstract void next(byte[] message, long tag);

  /** No message will come. Called once at most. */
  protected abstract void finished(Failure why);

  /** Takes its place behind the readers opened before it. Nothing is signalled before this. */
  public final void open() {
    loop.execute(
        () -> {
          if (!stopped) {
            inbound.add(this);
          }
        });
  }

  /** Adds a positive amount of demand. */
  public final void demand(long count) {
    requested.accumulateAndGet(count, (a, b) -> a + b < 0 ? Long.MAX_VALUE : a + b);
    if (detached) {
      loop.execute(inbound::serve);
    } else {
      addDemand(count);
    }
  }

  /** Leaves the messages that it has not had to other readers. */
  public final void stop() {
    stopped = true;
    withdraw();
    loop.execute(() -> inbound.remove(this));
  }

  /** Ends with a failure, in turn with its other signals. */
  public final void stop(Failure why) {
    loop.execute(
        () -> {
          finish(why);
          stop();
        });
  }

  @Override
  protected final boolean take(Arrival message) {
    byte[] bytes = message.bytes();
    if (!isOpen()) {
      return false;
    }
    give(bytes, message.tag());
    inbound.taken();
    return true;
  }

  /** The gate has ended. The connection hears that too, and ends its readers in good order. */
  @Override
  protected final void end(Failure why) {}

  final void leaveGate() {
    detached = true;
    withdraw();
  }

  final boolean hasDemand() {
    return !stopped && given < requested.get();
  }

  final void give(byte[] message, long tag) {
    given++;
    next(message, tag);
  }

  final void finish(Failure why) {
    if (!stopped) {
      stopped = true;
      finished(why);
    }
  }
}
