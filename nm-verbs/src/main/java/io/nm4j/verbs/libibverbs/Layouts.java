package io.nm4j.verbs.libibverbs;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemoryLayout.PathElement;
import java.lang.foreign.StructLayout;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Builds layouts as a C compiler on a 64-bit system does, and finds members by their C names. */
final class Layouts {
  private Layouts() {}

  /** A struct with its padding. Each part is a run of members. */
  static StructLayout struct(String name, MemoryLayout[]... parts) {
    List<MemoryLayout> members = new ArrayList<>();
    long size = 0;
    long alignment = 1;
    for (MemoryLayout[] part : parts) {
      for (MemoryLayout member : part) {
        size = pad(members, size, member.byteAlignment()) + member.byteSize();
        members.add(member);
        alignment = Math.max(alignment, member.byteAlignment());
      }
    }
    pad(members, size, alignment);
    return MemoryLayout.structLayout(members.toArray(MemoryLayout[]::new)).withName(name);
  }

  static MemoryLayout[] union(String name, MemoryLayout... choices) {
    return members(MemoryLayout.unionLayout(choices), name);
  }

  /** Members of one type, with their names separated by spaces. */
  static MemoryLayout[] members(MemoryLayout type, String names) {
    return Arrays.stream(names.split(" ")).map(type::withName).toArray(MemoryLayout[]::new);
  }

  static MemoryLayout[] u8(String names) {
    return members(JAVA_BYTE, names);
  }

  static MemoryLayout[] u16(String names) {
    return members(JAVA_SHORT, names);
  }

  static MemoryLayout[] u32(String names) {
    return members(JAVA_INT, names);
  }

  /** Pointers too: the binding keeps them as numbers, so that no call makes a segment. */
  static MemoryLayout[] u64(String names) {
    return members(JAVA_LONG, names);
  }

  /** Members that the binding never touches. */
  static MemoryLayout[] skip(long bytes) {
    return new MemoryLayout[] {MemoryLayout.paddingLayout(bytes)};
  }

  /** The offset of a member such as {@code wr.rdma.rkey}. */
  static long offset(MemoryLayout layout, String member) {
    return layout.byteOffset(path(member));
  }

  static long size(MemoryLayout layout, String member) {
    return layout.select(path(member)).byteSize();
  }

  private static PathElement[] path(String member) {
    return Arrays.stream(member.split("\\."))
        .map(PathElement::groupElement)
        .toArray(PathElement[]::new);
  }

  private static long pad(List<MemoryLayout> members, long size, long alignment) {
    long padding = -size & (alignment - 1);
    if (padding > 0) {
      members.add(MemoryLayout.paddingLayout(padding));
    }
    return size + padding;
  }
}
