package io.nm4j.integration.compatibility;

import static io.nm4j.integration.compatibility.Endpoint.await;
import static io.nm4j.integration.compatibility.Endpoint.check;
import static io.nm4j.integration.compatibility.Endpoint.checkPayload;
import static io.nm4j.integration.compatibility.Endpoint.expectFailure;
import static io.nm4j.integration.compatibility.Endpoint.payload;

import io.nm4j.Gate;
import io.nm4j.LimitExceededException;
import io.nm4j.RegisteredBuffer;
import io.nm4j.RemoteWindow;
import io.nm4j.SegmentTooSmallException;
import io.nm4j.TagPattern;
import io.nm4j.Window;
import io.nm4j.integration.compatibility.Endpoint.Memory;
import io.nm4j.integration.contract.Payloads;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeoutException;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Traffic between a sender and a receiver, either of which may run on the release. So it may use
 * only the released API. A scenario leaves nothing unread.
 */
enum Scenario {
  /** Several times the tag's window, so credit must come back. */
  SMALL_MESSAGES {
    @Override
    void send(Endpoint end) {
      await(end.gate().send(TAG, Payloads.stream(10_000, i -> i % 300)).then(end.gate().flush()));
      await(end.gate().sendUrgent(TAG + 1, Payloads.of(1, 24)));
    }

    @Override
    void receive(Endpoint end) {
      await(Payloads.expect(end.gate().receive(TAG), 10_000, i -> i % 300));
      checkPayload(1, 24, receiveOne(end.gate(), TAG + 1));
    }
  },

  /** Eager and rendezvous messages alternate on one tag, in both directions at once. */
  MIXED_SIZES_BOTH_WAYS {
    @Override
    void send(Endpoint end) {
      await(
          Mono.when(
              end.gate().send(TAG, Payloads.stream(100, Scenario::mixedSize)),
              Payloads.expect(end.gate().receive(TAG), 100, Scenario::mixedSize)));
    }

    @Override
    void receive(Endpoint end) {
      send(end);
    }
  },

  /** One publisher of large messages, to a subscriber that asks for a few at a time. */
  LARGE_STREAM {
    @Override
    void send(Endpoint end) {
      await(end.gate().send(TAG, Payloads.stream(100, Scenario::largeSize)));
    }

    @Override
    void receive(Endpoint end) {
      await(
          Payloads.expect(
              end.gate().receive(TAG).take(100).limitRate(3), 100, Scenario::largeSize));
    }
  },

  /** Many sends and receives are pending on one tag, between each pair of kinds of memory. */
  CONCURRENT_SEGMENTS {
    private static final int COUNT = 12;

    @Override
    void send(Endpoint end) {
      for (Memory source : Memory.values()) {
        for (int targets = 0; targets < Memory.values().length; targets++) {
          sendAtOnce(end, source, COUNT, Scenario::mixedSize);
        }
      }
    }

    @Override
    void receive(Endpoint end) {
      for (int sources = 0; sources < Memory.values().length; sources++) {
        for (Memory target : Memory.values()) {
          receiveAtOnce(end, target, COUNT, Scenario::mixedSize);
        }
      }
    }
  },

  /** More large messages on one tag than a pipeline of offers is likely to hold. */
  CONCURRENT_LARGE_MESSAGES {
    private static final int COUNT = 80;

    @Override
    void send(Endpoint end) {
      sendAtOnce(end, Memory.ALLOCATED, COUNT, i -> EAGER_LIMIT + 1 + i);
      sendAtOnce(end, Memory.ALLOCATED, COUNT, i -> EAGER_LIMIT + 1 + i);
      sendAtOnce(end, Memory.NATIVE, COUNT, i -> EAGER_LIMIT + 1 + i);
    }

    @Override
    void receive(Endpoint end) {
      receiveAtOnce(end, Memory.ALLOCATED, COUNT, i -> EAGER_LIMIT + 1 + i);
      await(Payloads.expect(end.gate().receive(TAG), COUNT, i -> EAGER_LIMIT + 1 + i));
      receiveAtOnce(end, Memory.NATIVE, COUNT, i -> EAGER_LIMIT + 1 + i);
    }
  },

  LARGER_THAN_RINGS_AND_POOLS("shm.ring=64k", "ib.memory=1m") {
    private static final int SIZE = (3 << 20) + 5;

    @Override
    void send(Endpoint end) {
      sendAtOnce(end, Memory.HEAP, 1, _ -> SIZE);
      sendAtOnce(end, Memory.ALLOCATED, 1, _ -> SIZE);
    }

    @Override
    void receive(Endpoint end) {
      checkPayload(0, SIZE, receiveOne(end.gate(), TAG));
      receiveAtOnce(end, Memory.ALLOCATED, 1, _ -> SIZE);
    }
  },

  /** Receives time out in the middle of a transfer, and the next takes another kind of memory. */
  CANCELLED_RECEIVES("shm.ring=64k") {
    private static final int COUNT = 12;
    private static final int SIZE = 300_000;

    @Override
    void send(Endpoint end) {
      sendAtOnce(end, Memory.HEAP, COUNT, _ -> SIZE);
      sendAtOnce(end, Memory.ALLOCATED, COUNT, _ -> SIZE);
    }

    @Override
    void receive(Endpoint end) {
      var random = new SplittableRandom(1);

      for (int i = 0; i < 2 * COUNT; i++) {
        await(end.gate().probe(TAG));
        // The timeout grows until a transfer fits in it, so cancels fall at many stages of one.
        long nanos = random.nextLong(1_000, 4_000);
        MemorySegment received;
        while ((received = tryReceive(end, random.nextInt(3), Duration.ofNanos(nanos))) == null) {
          check(nanos < Endpoint.TIMEOUT.toNanos(), "message " + i + " did not arrive");
          nanos *= 4;
        }
        checkPayload(i % COUNT, SIZE, received);
      }
    }

    private MemorySegment tryReceive(Endpoint end, int kind, Duration timeout) {
      try {
        if (kind == 0) {
          return MemorySegment.ofArray(end.gate().receiveOne(TAG).block(timeout).bytes());
        }
        if (kind == 1) {
          MemorySegment target = end.allocate(Memory.NATIVE, SIZE);
          return target.asSlice(0, end.gate().receiveInto(TAG, target).block(timeout));
        }
        try (RegisteredBuffer buffer = end.node().allocate(SIZE)) {
          long length = end.gate().receiveInto(TAG, buffer.segment()).block(timeout);
          return MemorySegment.ofArray(
              buffer.segment().asSlice(0, length).toArray(ValueLayout.JAVA_BYTE));
        }
      } catch (IllegalStateException e) {
        if (e.getCause() instanceof TimeoutException) {
          return null;
        }
        throw e;
      }
    }
  },

  /** The first and third of four pending sends are cancelled after the receiver has seen one. */
  CANCELLED_SENDS {
    @Override
    void send(Endpoint end) {
      Gate gate = end.gate();
      Disposable first = gate.send(TAG, new byte[50_000]).subscribe();
      var second = gate.send(TAG, Payloads.of(0, 60_000)).toFuture();
      Disposable third = gate.send(TAG, new byte[70_000]).subscribe();
      var fourth = gate.send(TAG, Payloads.of(1, 60_000)).toFuture();
      end.barrier();
      third.dispose();
      first.dispose();
      end.barrier();
      await(Mono.when(Mono.fromFuture(second), Mono.fromFuture(fourth)));
    }

    @Override
    void receive(Endpoint end) {
      check(await(end.gate().probe(TAG)).length() == 50_000, "the probe gave another length");
      end.barrier();
      end.barrier();
      await(Payloads.expect(end.gate().receive(TAG), 2, _ -> 60_000));
    }
  },

  /** The receiver wants the last tag first, and the others have used up its budget. */
  EXHAUSTED_BUDGET("tag.window=32k", "gate.budget=32k") {
    private static final int TAGS = 150;

    @Override
    void send(Endpoint end) {
      var sent =
          Flux.range(0, TAGS)
              .flatMap(i -> end.gate().send(i, Payloads.of(i, size(i))), TAGS)
              .then()
              .toFuture();
      end.barrier();
      await(Mono.fromFuture(sent));
    }

    @Override
    void receive(Endpoint end) {
      end.barrier();
      for (int i = TAGS - 1; i >= 0; i--) {
        // Every other pattern ignores a bit that no tag has, so that it is not an exact match.
        var pattern = new TagPattern(i, i % 2 == 0 ? -1L : ~(1L << 40));
        checkPayload(
            i, size(i), MemorySegment.ofArray(await(end.node().receiveOne(pattern)).bytes()));
      }
    }

    private static int size(int tag) {
      return tag % 10 == 9 ? 20_000 : 4_000;
    }
  },

  /** A message that is too large for the heap or for a segment harms no other. */
  OVERSIZED_MESSAGES("message.limit=64k") {
    @Override
    void send(Endpoint end) {
      expectFailure(LimitExceededException.class, end.gate().send(TAG, new byte[100_000]));
      await(end.gate().send(TAG, Payloads.of(0, 50_000)));
      end.barrier();
      sendAtOnce(end, Memory.HEAP, 1, _ -> 100_000);
    }

    @Override
    void receive(Endpoint end) {
      checkPayload(0, 50_000, receiveOne(end.gate(), TAG));
      end.barrier();
      expectFailure(
          SegmentTooSmallException.class,
          end.gate().receiveInto(TAG, end.allocate(Memory.NATIVE, 99_999)));
      receiveAtOnce(end, Memory.NATIVE, 1, _ -> 100_000);
    }
  },

  /** The receiver owns the windows, and the sender accesses them. */
  WINDOWS {
    private static final int SIZE = 200_000;

    @Override
    void send(Endpoint end) {
      RemoteWindow writable = end.gate().window(await(end.gate().receiveOne(TAG)).bytes());
      RemoteWindow readOnly = end.gate().window(await(end.gate().receiveOne(TAG)).bytes());
      check(writable.isWritable() && !readOnly.isWritable(), "a handle has the wrong rights");
      checkPayload(7, SIZE, MemorySegment.ofArray(await(readOnly.get(0, SIZE))));
      int puts = 0;
      for (Memory kind : Memory.values()) {
        await(writable.put(8, end.allocate(kind, SIZE).copyFrom(payload(++puts, SIZE))));
        MemorySegment back = end.allocate(kind, SIZE);
        await(writable.get(8, back));
        checkPayload(puts, SIZE, back);
      }
      await(Flux.range(0, 100).flatMap(_ -> writable.fetchAndAdd(0, 2)).then());
      check(await(writable.compareAndSwap(0, 1, 5)) == 200, "the additions were not atomic");
      check(await(writable.compareAndSwap(0, 200, 42)) == 200, "a failed swap changed the word");
      end.barrier();
      end.barrier();
      expectFailure(IllegalStateException.class, writable.get(0, 8));
      end.barrier();
    }

    @Override
    void receive(Endpoint end) {
      try (RegisteredBuffer target = end.node().allocate(8 + SIZE);
          RegisteredBuffer source = end.node().allocate(SIZE)) {
        source.segment().copyFrom(payload(7, SIZE));
        Window writable = target.exposeWritable();
        await(end.gate().send(TAG, Flux.just(writable.handle(), source.exposeReadOnly().handle())));
        end.barrier();
        await(writable.revoke());
        check(target.segment().get(ValueLayout.JAVA_LONG, 0) == 42, "the swap did not arrive");
        checkPayload(Memory.values().length, SIZE, target.segment().asSlice(8, SIZE));
        end.barrier();
        end.barrier();
      }
    }
  };

  private static final long TAG = 7;
  private static final int EAGER_LIMIT = 16 << 10;
  private static final int[] MIXED_SIZES = {
    8, 70_001, 300_000, 0, EAGER_LIMIT, EAGER_LIMIT + 1, 1, 65_536, 4_095, 20_000, 131_073
  };

  /** What both nodes are opened with, as {@code NAME=VALUE} separated by spaces. */
  final String settings;

  Scenario(String... settings) {
    this.settings = String.join(" ", settings);
  }

  abstract void send(Endpoint end);

  abstract void receive(Endpoint end);

  static int mixedSize(int number) {
    return MIXED_SIZES[number % MIXED_SIZES.length];
  }

  private static int largeSize(int number) {
    return EAGER_LIMIT + 1 + number * 7_919 % 60_000;
  }

  private static MemorySegment receiveOne(Gate gate, long tag) {
    return MemorySegment.ofArray(await(gate.receiveOne(tag)).bytes());
  }

  /** Subscribes to all the sends before it waits for any. */
  private static void sendAtOnce(Endpoint end, Memory kind, int count, IntUnaryOperator sizes) {
    List<MemorySegment> sources = slices(end, kind, count, sizes);
    var sends = new ArrayList<Mono<Void>>();
    for (int i = 0; i < count; i++) {
      sends.add(end.gate().send(TAG, sources.get(i).copyFrom(payload(i, sizes.applyAsInt(i)))));
    }
    await(Mono.when(sends));
  }

  /** Subscribes to all the receives before it waits for any. */
  private static void receiveAtOnce(Endpoint end, Memory kind, int count, IntUnaryOperator sizes) {
    List<MemorySegment> targets = slices(end, kind, count, sizes);
    List<Long> lengths =
        await(
            Flux.fromIterable(targets)
                .flatMapSequential(target -> end.gate().receiveInto(TAG, target), count)
                .collectList());
    for (int i = 0; i < count; i++) {
      checkPayload(i, sizes.applyAsInt(i), targets.get(i).asSlice(0, lengths.get(i)));
    }
  }

  private static List<MemorySegment> slices(
      Endpoint end, Memory kind, int count, IntUnaryOperator sizes) {
    MemorySegment rest = end.allocate(kind, IntStream.range(0, count).map(sizes).sum());
    var slices = new ArrayList<MemorySegment>();
    for (int i = 0; i < count; i++) {
      slices.add(rest.asSlice(0, sizes.applyAsInt(i)));
      rest = rest.asSlice(sizes.applyAsInt(i));
    }
    return slices;
  }
}
