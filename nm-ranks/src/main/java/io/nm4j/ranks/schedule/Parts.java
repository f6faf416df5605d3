package io.nm4j.ranks.schedule;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;

/**
 * The parts that a logarithmic algorithm moves, by index. No rank knows every length in advance, so
 * none could choose an algorithm for all. Instead short parts are packed into its messages. For a
 * long part those carry only its length, and it is sent directly.
 *
 * <pre>packed = { length: int32, then the bytes if the part is short }...</pre>
 */
final class Parts {
  private static final ValueLayout.OfInt LENGTH = ValueLayout.JAVA_INT_UNALIGNED;

  private record Packed(int peer, MemorySegment bytes, IntPredicate chosen) {}

  private final int shortLimit;
  private final int[] lengths;
  private final MemorySegment[] parts;
  private final List<Packed> received = new ArrayList<>();

  Parts(int count, int shortLimit) {
    this.shortLimit = shortLimit;
    lengths = new int[count];
    parts = new MemorySegment[count];
  }

  void set(int index, MemorySegment part) {
    lengths[index] = (int) Math.min(part.byteSize(), Integer.MAX_VALUE);
    parts[index] = part;
  }

  int length(int index) {
    unpack();
    return lengths[index];
  }

  boolean isLong(int index) {
    return length(index) > shortLimit;
  }

  static IntPredicate range(int from, int to) {
    return index -> index >= from && index < to;
  }

  MemorySegment pack(IntPredicate chosen) {
    long bytes = 0;
    for (int i = 0; i < lengths.length; i++) {
      bytes += chosen.test(i) ? Integer.BYTES + (isLong(i) ? 0 : lengths[i]) : 0;
    }
    MemorySegment packed = MemorySegment.ofArray(new byte[Math.toIntExact(bytes)]);
    long at = 0;
    for (int i = 0; i < lengths.length; i++) {
      if (chosen.test(i)) {
        packed.set(LENGTH, at, lengths[i]);
        at += Integer.BYTES;
        if (!isLong(i)) {
          MemorySegment.copy(parts[i], 0, packed, at, lengths[i]);
          at += lengths[i];
        }
      }
    }
    return packed;
  }

  /** Expects the chosen parts, which replace those here from the next step on. */
  void receive(Round round, int peer, IntPredicate chosen) {
    round.receive(
        peer,
        (_, length) -> {
          received.add(new Packed(peer, new NewArrays(1).place(0, length), chosen));
          return received.getLast().bytes;
        },
        0);
  }

  /** Copies a short part to its place, or expects a long one from the rank that has it. */
  void deliver(Round round, int index, int from, Destination into, int part) {
    if (isLong(index)) {
      round.receive(from, into, part);
      return;
    }
    MemorySegment place = into.place(part, lengths[index]);
    if (place.byteSize() != lengths[index]) {
      throw new MalformedPartsException(from, lengths[index], place.byteSize());
    }
    round.copy(parts[index], place);
  }

  private void unpack() {
    while (!received.isEmpty()) {
      Packed message = received.removeLast();
      long size = message.bytes.byteSize();
      long at = 0;
      for (int i = 0; i < lengths.length; i++) {
        if (message.chosen.test(i)) {
          lengths[i] = size - at < Integer.BYTES ? -1 : message.bytes.get(LENGTH, at);
          int inline = lengths[i] > shortLimit ? 0 : lengths[i];
          at += Integer.BYTES;
          if (inline < 0 || inline > size - at) {
            throw new MalformedPartsException(
                message.peer, "part " + i + " is cut short, or has no valid length");
          }
          parts[i] = message.bytes.asSlice(at, inline);
          at += inline;
        }
      }
      if (at < size) {
        throw new MalformedPartsException(
            message.peer, "it has " + (size - at) + " bytes too many");
      }
    }
  }
}
