package io.nm4j.verbs.libibverbs;

import static io.nm4j.ffi.Native.MEMORY;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import io.nm4j.verbs.Gid;
import io.nm4j.verbs.VerbsException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;

/** A struct in native memory whose members are reached by name. Too slow for the data path. */
record Struct(MemoryLayout layout, long address) {
  /** A struct of zeros. */
  static Struct allocate(Arena arena, MemoryLayout layout) {
    return new Struct(layout, arena.allocate(layout).address());
  }

  /** A struct inside this one. */
  Struct part(String member, MemoryLayout type) {
    return new Struct(type, address + Layouts.offset(layout, member));
  }

  /** The member, unsigned. */
  long get(String member) {
    long at = address + Layouts.offset(layout, member);
    return switch ((int) Layouts.size(layout, member)) {
      case 1 -> Byte.toUnsignedLong(MEMORY.get(JAVA_BYTE, at));
      case 2 -> Short.toUnsignedLong(MEMORY.get(JAVA_SHORT, at));
      case 4 -> Integer.toUnsignedLong(MEMORY.get(JAVA_INT, at));
      default -> MEMORY.get(JAVA_LONG, at);
    };
  }

  int getInt(String member) {
    return (int) get(member);
  }

  Struct set(String member, long value) {
    long at = address + Layouts.offset(layout, member);
    long size = Layouts.size(layout, member);
    if (size < Integer.BYTES && value >>> (size * Byte.SIZE) != 0) {
      throw new VerbsException(
          VerbsException.EINVAL,
          "%s is %d, which does not fit its %d bits".formatted(member, value, size * Byte.SIZE));
    }
    switch ((int) size) {
      case 1 -> MEMORY.set(JAVA_BYTE, at, (byte) value);
      case 2 -> MEMORY.set(JAVA_SHORT, at, (short) value);
      case 4 -> MEMORY.set(JAVA_INT, at, (int) value);
      default -> MEMORY.set(JAVA_LONG, at, value);
    }
    return this;
  }

  Gid getGid(String member) {
    return new Gid(
        Long.reverseBytes(get(member + ".global.subnet_prefix")),
        Long.reverseBytes(get(member + ".global.interface_id")));
  }

  Struct setGid(String member, Gid gid) {
    return set(member + ".global.subnet_prefix", Long.reverseBytes(gid.high()))
        .set(member + ".global.interface_id", Long.reverseBytes(gid.low()));
  }
}
