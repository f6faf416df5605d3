package io.nm4j.core;

import io.nm4j.core.spi.ElementSource;
import io.nm4j.core.spi.Endpoint;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.PublisherSendRequest;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;

/** A publisher send on a {@link TestNetwork}, which notes what becomes of each element. */
final class TestSource implements ElementSource<byte[]> {
  final PublisherSendRequest<byte[]> request;

  /** Completes with null if the send succeeds. */
  final CompletableFuture<Failure> outcome = new CompletableFuture<>();

  final List<Integer> emitted = new ArrayList<>();
  final List<Integer> discarded = new ArrayList<>();

  /** The number of the element whose encoder throws. */
  int unencodable = -1;

  private final ArrayDeque<byte[]> waiting = new ArrayDeque<>();
  private long demand;
  private boolean ending;
  private Throwable error;
  private boolean cancelled;

  TestSource(Endpoint gate, long tag, boolean holdsTag) {
    request = gate.newPublisherSend(0, tag, holdsTag, this);
    request.ready();
    request.start();
  }

  /** A message that starts with its number, and whose other bytes follow from that. */
  static byte[] message(int number, int size) {
    byte[] bytes = new byte[size];
    new SplittableRandom(number).nextBytes(bytes);
    ByteBuffer.wrap(bytes).putInt(number);
    return bytes;
  }

  /** The numbers of messages, each of which must be whole. */
  static List<Integer> numbers(List<byte[]> messages) {
    return messages.stream().map(TestSource::number).toList();
  }

  static int number(byte[] message) {
    int number = ByteBuffer.wrap(message).getInt();
    if (!Arrays.equals(message, message(number, message.length))) {
      throw new AssertionError("message " + number + " is corrupt");
    }
    return number;
  }

  /** Emits {@code count} messages, numbered from {@code first}, as they are requested. */
  TestSource add(int first, int count, int size) {
    for (int i = 0; i < count; i++) {
      waiting.add(message(first + i, size));
    }
    emit();
    return this;
  }

  /** Ends after those messages, with an error unless it is null. */
  TestSource end(Throwable cause) {
    ending = true;
    error = cause;
    emit();
    return this;
  }

  @Override
  public void requestElements(int count) {
    demand += count;
    emit();
  }

  @Override
  public void cancelElements() {
    cancelled = true;
  }

  @Override
  public void discard(byte[] element) {
    discarded.add(number(element));
  }

  @Override
  public int size(byte[] element) {
    return element.length;
  }

  @Override
  public void encode(byte[] element, byte[] target, int offset, int size) {
    if (number(element) == unencodable) {
      throw new IllegalArgumentException("cannot encode");
    }
    System.arraycopy(element, 0, target, offset, size);
  }

  /** Odd elements are encoded, so that both kinds of payload are used. */
  @Override
  public byte[] asArray(byte[] element) {
    return number(element) % 2 == 0 && number(element) != unencodable ? element : null;
  }

  @Override
  public void finished(Failure failure) {
    if (!outcome.complete(failure)) {
      throw new AssertionError("a second terminal signal");
    }
  }

  private void emit() {
    while (!cancelled && demand > 0 && !waiting.isEmpty()) {
      demand--;
      emitted.add(number(waiting.peek()));
      request.accept(waiting.remove());
    }
    if (ending && !cancelled && waiting.isEmpty()) {
      request.complete(error);
    }
  }
}
