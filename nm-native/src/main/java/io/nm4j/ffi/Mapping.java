package io.nm4j.ffi;

/**
 * Readable and writable pages, reached through {@link Native#MEMORY}. Its owner unmaps it once,
 * when nothing can touch it again. Failures throw {@link NativeException}.
 */
public record Mapping(long address, long size) {
  static final int PROT_READ = 1;
  static final int PROT_WRITE = 2;
  static final int MAP_SHARED = 1;

  private static final long MAP_FAILED = -1;
  private static final Libc MMAP = new Libc("mmap");
  private static final Libc MUNMAP = new Libc("munmap");

  /** Maps the start of a file. The mapping outlives the descriptor. */
  public static Mapping shared(int fd, long size) {
    long address = MMAP.callLong(0, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (address == MAP_FAILED) {
      throw MMAP.failure();
    }
    return new Mapping(address, size);
  }

  public void unmap() {
    MUNMAP.check(address, size, 0, 0);
  }
}
