package io.nm4j.integration.soak;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.nm4j.MessageSource;
import io.nm4j.Node;
import io.nm4j.RegisteredBuffer;
import io.nm4j.TagPattern;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import reactor.core.publisher.Flux;

/** Receives one tag in every way there is, and checks it. Runs on a thread of its own. */
final class Receiver {
  private final Node node;
  private final MessageSource source;
  private final long tag;
  private final Plan.Checker checker;
  private final SplittableRandom random;
  private final MemorySegment ordinary = MemorySegment.ofArray(new byte[Plan.LARGEST]);
  private final Totals totals;
  private volatile int manner;

  /** What all the receivers of a process have done. */
  record Totals(AtomicLong messages, AtomicLong bytes, AtomicLong cancels) {
    Totals() {
      this(new AtomicLong(), new AtomicLong(), new AtomicLong());
    }
  }

  Receiver(Node node, MessageSource source, long tag, Plan plan, Totals totals) {
    this.node = node;
    this.source = source;
    this.tag = tag;
    this.totals = totals;
    checker = new Plan.Checker(plan);
    random = new SplittableRandom(~plan.seed());
  }

  long position() {
    return checker.next();
  }

  void run() {
    try (RegisteredBuffer buffer = node.allocate(Plan.LARGEST)) {
      while (!checker.isDone()) {
        manner = random.nextInt(8);
        receiveSome(buffer, 1 + random.nextInt(1 << random.nextInt(9)));
        if (random.nextInt(64) == 0) {
          pause(random);
        }
      }
    }
  }

  @Override
  public String toString() {
    return "the receiver on tag %d, waiting for %d in manner %d".formatted(tag, position(), manner);
  }

  private void receiveSome(RegisteredBuffer buffer, int count) {
    switch (manner) {
      case 0 -> drain(source.receive(tag).map(message -> check(message.bytes())), count);
      case 1 -> drain(source.receive(tag, view -> check(view.toByteArray())), count);
      case 2 ->
          drain(
              source
                  .receive(new TagPattern(tag, Long.MAX_VALUE))
                  .map(message -> check(message.bytes())),
              count);
      case 3 -> {
        Flux<Boolean> checked = source.receive(tag, view -> check(view.toByteArray()));
        SplittableRandom blocker = random.split();
        drain(random.nextInt(16) == 0 ? checked.doOnNext(_ -> pause(blocker)) : checked, 1);
      }
      default -> {
        for (int i = 0; i < Math.min(count, 32) && !checker.isDone(); i++) {
          receiveOne(buffer);
        }
      }
    }
  }

  private void drain(Flux<Boolean> checked, int count) {
    checked.take(count).takeUntil(last -> last).blockLast();
  }

  private void receiveOne(RegisteredBuffer buffer) {
    Duration patience =
        random.nextBoolean() ? Duration.ofDays(1) : Duration.ofNanos(random.nextLong(400_000));
    MemorySegment target = manner == 7 ? ordinary : buffer.segment();
    try {
      if (manner == 4) {
        check(source.receiveOne(tag, patience).block().bytes());
      } else {
        check(
            target.asSlice(0, source.receiveInto(tag, target).block(patience)).toArray(JAVA_BYTE));
      }
    } catch (RuntimeException e) {
      if (!(e.getCause() instanceof TimeoutException)) {
        throw e;
      }
      totals.cancels.incrementAndGet();
      if (!target.equals(ordinary)) {
        buffer.onIdle().block();
      }
    }
  }

  private boolean check(byte[] bytes) {
    totals.messages.incrementAndGet();
    totals.bytes.addAndGet(bytes.length);
    return checker.accept(bytes);
  }

  /** Mostly too brief to use up a window's credit, and now and then long enough. */
  private static void pause(SplittableRandom random) {
    LockSupport.parkNanos(random.nextLong(1_000_000L << random.nextInt(9)));
  }
}
