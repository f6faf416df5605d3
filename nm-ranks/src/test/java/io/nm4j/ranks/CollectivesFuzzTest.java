package io.nm4j.ranks;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.GateClosedException;
import io.nm4j.PeerLostException;
import io.nm4j.core.spi.TagSpaces;
import io.nm4j.ranks.CallSignature.Call;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Size;

/**
 * The ranks of a job make any calls, while one of them also forges envelopes, payloads and watchdog
 * messages. At worst a call fails, or waits until its world is closed.
 */
public class CollectivesFuzzTest {
  private static final int SIZE = 3;
  private static final int FORGER = SIZE - 1;
  private static final int MOST_MOVES = 60;
  private static final int WATCHDOG_SPACE = TagSpaces.FIRST_JOB;

  /** A length among these is either short or refused at once, so no input takes long. */
  private static final long[] NUMBERS = {
    0,
    0,
    1,
    1,
    2,
    3,
    4,
    8,
    12,
    100,
    2100,
    17_000,
    -1,
    -2,
    -3,
    Integer.MAX_VALUE,
    Integer.MIN_VALUE,
    1L << 32,
    Long.MAX_VALUE,
    Long.MIN_VALUE
  };

  private final SimulatedJob job =
      new SimulatedJob(new SplittableRandom(1), SIZE, () -> Map.of("peer.timeout", "1s"));
  private final List<CallOutcome> outcomes = new ArrayList<>();

  /** The first world's collectives, in order, so that a forged envelope can be for one of them. */
  private final List<CollectiveCall> calls = new ArrayList<>();

  private ByteBuffer input;

  @Property(seed = "1", tries = 300)
  void whateverARankSendsAtWorstFailsACall(@ForAll @Size(min = 40, max = 300) byte[] bytes) {
    fuzzerTestOneInput(bytes);
  }

  public static void fuzzerTestOneInput(byte[] bytes) {
    new CollectivesFuzzTest().run(bytes);
  }

  private void run(byte[] bytes) {
    input = ByteBuffer.wrap(bytes);
    for (int moves = 0; moves < MOST_MOVES && input.hasRemaining(); moves++) {
      switch (below(10)) {
        case 0, 1, 2 -> call();
        case 3, 4, 5 -> send(worldSpace(), Envelope.TAG, envelope());
        case 6 -> send(worldSpace(), sequence(), payload());
        case 7, 8 -> send(WATCHDOG_SPACE, below(3), watchdogMessage());
        default -> job.network.run(Duration.ofMillis(1L << below(10)));
      }
    }
    job.network.run(Duration.ofSeconds(1));
    var received = job.worlds.get(0).gate(1).receiveOne(1).toFuture();
    job.worlds.get(1).gate(0).send(1, new byte[8]).subscribe();
    job.network.run(Duration.ofSeconds(1));
    assertThat(received).as("a message between the other ranks").isCompleted();

    job.worlds.forEach(SimulatedJob::close);
    job.network.run(Duration.ofSeconds(3));
    for (CallOutcome outcome : outcomes) {
      assertThat(outcome.endings).as("the terminal signals of a call").hasSize(1);
      switch (outcome.error()) {
        case null -> {}
        case CollectiveException _, PeerLostException _, GateClosedException _ -> {}
        case OutOfMemoryError _ -> {}
        case Throwable other -> throw new AssertionError("an undeclared error", other);
      }
    }
  }

  /** The forger's own call would often come too late to matter, so it makes it only at times. */
  private void call() {
    CollectiveCall call = CollectiveCall.choose(this::below, SIZE);
    if (call.kind() != CollectiveCall.Kind.SEND_RECEIVE) {
      calls.add(call);
    }
    for (World world : job.worlds) {
      var mono = call.on(world);
      if (world.rank() != FORGER || below(4) == 0) {
        outcomes.add(new CallOutcome());
        mono.subscribe(outcomes.getLast());
      }
    }
  }

  private void send(int space, long tag, byte[] message) {
    byte[] sent = below(16) == 0 ? Arrays.copyOf(message, below(48)) : message;
    job.worlds
        .get(FORGER)
        .job()
        .endpoint(below(FORGER))
        .newSend(space, tag, false, sent, _ -> {})
        .start();
  }

  private byte[] envelope() {
    long sequence = sequence();
    long signature = signature(sequence);
    boolean inline = below(3) > 0;
    byte[] rest = inline ? payload() : words(Long.BYTES).putLong(number()).array();
    return words(Envelope.HEADER_BYTES + rest.length)
        .putLong(sequence)
        .putLong(inline ? signature : ~signature)
        .put(rest)
        .array();
  }

  /** Its first words are where the schedules keep counts and lengths. */
  @SuppressWarnings("ByteBufferBackingArray") // It comes from ByteBuffer.allocate.
  private byte[] payload() {
    ByteBuffer payload = words(below(2) == 0 ? 4 * below(12) : Math.clamp(number(), 0, 17_000));
    while (payload.remaining() >= Integer.BYTES && payload.position() < 32) {
      payload.putInt((int) number());
    }
    return payload.array();
  }

  private byte[] watchdogMessage() {
    long key = sequence();
    var kinds = List.of(WatchdogMessage.Kind.values());
    byte[] bytes =
        new WatchdogMessage(
                kinds.get(below(kinds.size())),
                (int) number(),
                worldSpace(),
                worldSpace(),
                below(2) == 0 ? FORGER : (int) number(),
                key,
                signature(key),
                "forged")
            .encode();
    if (below(8) == 0) {
      bytes[below(bytes.length)] = (byte) below(256);
    }
    return bytes;
  }

  private int worldSpace() {
    return WATCHDOG_SPACE + (below(8) > 0 ? 1 : below(4));
  }

  private long sequence() {
    return below(4) > 0 ? calls.size() - 1 - below(2) : number();
  }

  /** Most often that of the real call, since nobody would guess it. */
  private long signature(long sequence) {
    if (below(8) == 0) {
      return number();
    } else if (sequence < 0 || sequence >= calls.size()) {
      return CallSignature.of(Call.SEND_RECEIVE);
    }
    CollectiveCall call = calls.get((int) sequence);
    Call kind = Call.valueOf(call.kind().name());
    long bytes = call.length() / Long.BYTES * (long) Long.BYTES;
    return switch (kind) {
      case BROADCAST, GATHER, SCATTER -> CallSignature.of(kind, call.root());
      case REDUCE -> CallSignature.of(kind, call.root(), bytes, Type.LONG, Op.SUM);
      case ALL_REDUCE, SCAN -> CallSignature.of(kind, 0, bytes, Type.LONG, Op.SUM);
      default -> CallSignature.of(kind);
    };
  }

  private static ByteBuffer words(int length) {
    return ByteBuffer.allocate(length).order(LITTLE_ENDIAN);
  }

  private long number() {
    return NUMBERS[below(NUMBERS.length)];
  }

  /** Past the end of the input every choice is zero, so any bytes are a valid script. */
  private int below(int bound) {
    return input.hasRemaining() ? Byte.toUnsignedInt(input.get()) % bound : 0;
  }
}
