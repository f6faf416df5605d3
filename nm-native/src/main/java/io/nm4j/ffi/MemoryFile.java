package io.nm4j.ffi;

import static java.lang.foreign.MemoryLayout.PathElement.groupElement;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.StructLayout;

/**
 * Anonymous memory files (memfd) whose size is sealed, so that no process that shares one can make
 * another's mapping fault. Failures throw {@link NativeException}.
 */
public final class MemoryFile {
  static final int MFD_CLOEXEC = 1;
  static final int MFD_ALLOW_SEALING = 2;
  static final int F_ADD_SEALS = 1033;
  static final int F_GET_SEALS = 1034;
  static final int F_SEAL_SEAL = 1;
  static final int F_SEAL_SHRINK = 2;
  static final int F_SEAL_GROW = 4;
  static final int SEEK_END = 2;
  static final long TMPFS_MAGIC = 0x01021994;
  static final StructLayout STATFS =
      MemoryLayout.structLayout(JAVA_LONG.withName("f_type"), MemoryLayout.paddingLayout(112));

  private static final int SEALS = F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW;
  private static final Libc CREATE = new Libc("memfd_create");
  private static final Libc TRUNCATE = new Libc("ftruncate");
  private static final Libc SEEK = new Libc("lseek");
  private static final Libc FSTATFS = new Libc("fstatfs");

  private MemoryFile() {}

  /**
   * Makes a file of zeros. Its pages take memory only once they are touched.
   *
   * @param label shown in {@code /proc/PID/maps}
   * @return its descriptor, which the caller closes
   */
  public static int create(String label, long size) {
    int fd;
    try (Arena arena = Arena.ofConfined()) {
      fd = CREATE.check(arena.allocateFrom(label).address(), MFD_CLOEXEC | MFD_ALLOW_SEALING, 0, 0);
    }
    try {
      TRUNCATE.check(fd, size, 0, 0);
      Fd.FCNTL.check(fd, F_ADD_SEALS, SEALS, 0);
      return fd;
    } catch (NativeException e) {
      Fd.close(fd);
      throw e;
    }
  }

  /** The size of a file from another process. Throws unless it is like those made here. */
  public static long sealedSize(int fd) {
    int seals = Fd.FCNTL.call(fd, F_GET_SEALS, 0, 0);
    // Huge pages can be sealed too, but touching one faults when the system has none left.
    if (seals < 0 || (seals & SEALS) != SEALS || fileSystem(fd) != TMPFS_MAGIC) {
      throw new NativeException("the descriptor is not ordinary memory with a sealed size");
    }
    long size = SEEK.callLong(fd, 0, SEEK_END, 0, 0, 0);
    if (size < 0) {
      throw SEEK.failure();
    }
    return size;
  }

  private static long fileSystem(int fd) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment status = arena.allocate(STATFS);
      FSTATFS.check(fd, status.address(), 0, 0);
      return status.get(JAVA_LONG, STATFS.byteOffset(groupElement("f_type")));
    }
  }
}
