package io.nm4j.softhca;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.nm4j.ffi.Native;
import io.nm4j.verbs.Access;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/** A work request and its scatter/gather list. A receive request needs no subclass. */
class Request {
  private record Buffer(long address, long length, int key) {}

  final long id;
  private final List<Buffer> buffers = new ArrayList<>(1);
  private long length;

  Request(long id) {
    this.id = id;
  }

  final void append(long address, int bytes, int key) {
    buffers.add(new Buffer(address, Integer.toUnsignedLong(bytes), key));
    length += Integer.toUnsignedLong(bytes);
  }

  final int bufferCount() {
    return buffers.size();
  }

  final long length() {
    return length;
  }

  /** The bytes as they are now, read without keys, as the processor does for an inline send. */
  final byte[] snapshot() {
    byte[] bytes = new byte[(int) length];
    int at = 0;
    for (Buffer buffer : buffers) {
      MemorySegment.copy(Native.MEMORY, JAVA_BYTE, buffer.address, bytes, at, (int) buffer.length);
      at += (int) buffer.length;
    }
    return bytes;
  }

  /** Fills {@code bytes} from an offset in the message. False if a key is refused. */
  final boolean gather(SoftDomain domain, long offset, byte[] bytes) {
    return copy(domain, offset, bytes, Access.LOCAL_READ);
  }

  /** Places {@code bytes} at an offset in the message. False if a key is refused. */
  final boolean scatter(SoftDomain domain, long offset, byte[] bytes) {
    return copy(domain, offset, bytes, Access.LOCAL_WRITE);
  }

  private boolean copy(SoftDomain domain, long offset, byte[] bytes, int access) {
    int done = 0;
    long skip = offset;
    for (Buffer buffer : buffers) {
      int count = (int) Math.max(0, Math.min(buffer.length - skip, bytes.length - done));
      if (count > 0) {
        MemorySegment memory =
            domain.adapter.keys.resolve(domain, buffer.key, buffer.address, buffer.length, access);
        if (memory == null) {
          return false;
        } else if (access == Access.LOCAL_WRITE) {
          MemorySegment.copy(bytes, done, memory, JAVA_BYTE, skip, count);
        } else {
          MemorySegment.copy(memory, JAVA_BYTE, skip, bytes, done, count);
        }
        done += count;
      }
      skip = Math.max(0, skip - buffer.length);
    }
    return true;
  }
}
