package io.nm4j.core.protocol.rma;

import io.nm4j.ffi.Errno;
import io.nm4j.ffi.Fd;
import io.nm4j.ffi.Mapping;
import io.nm4j.ffi.MemoryFile;
import io.nm4j.ffi.Native;
import io.nm4j.ffi.NativeException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * The pages of a buffer. The user's view of them can be closed while a device or a peer still holds
 * them.
 *
 * @param file a descriptor that a peer on this host can map, or {@link #NO_FILE}
 */
record BufferPages(
    MemorySegment view, Arena viewArena, MemorySegment all, int file, Runnable freePages) {
  static final int NO_FILE = -1;
  private static final int PAGE = 4096;

  /** Memory that only this process touches, made with no native call. */
  @SuppressWarnings("MustBeClosedChecker") // The region closes it.
  static BufferPages plain(long size) {
    Arena arena = Arena.ofShared();
    MemorySegment memory = arena.allocate(size, PAGE);
    return new BufferPages(memory, arena, memory, NO_FILE, () -> {});
  }

  /** Memory that a peer on this host can map, or plain memory if no file can be had for it. */
  @SuppressWarnings("MustBeClosedChecker") // The region closes it.
  static BufferPages shareable(long size) {
    int file;
    try {
      file = MemoryFile.create("nm4j-buffer", size);
    } catch (NativeException e) {
      if (e.isDenied() || e.errno() == Errno.EMFILE || e.errno() == Errno.ENFILE) {
        return plain(size);
      }
      throw e;
    }
    try {
      Mapping mapping = Mapping.shared(file, size);
      MemorySegment pages = Native.MEMORY.asSlice(mapping.address(), size);
      Arena arena = Arena.ofShared();
      Runnable free =
          () -> {
            mapping.unmap();
            Fd.close(file);
          };
      return new BufferPages(Native.reinterpret(pages, arena), arena, pages, file, free);
    } catch (RuntimeException e) {
      Fd.close(file);
      throw e;
    }
  }
}
