/** The shared-memory driver. For nm4j's own modules only. */
@SuppressWarnings("module") // The siblings are built later.
module io.nm4j.shm {
  requires static transitive org.jspecify;
  requires transitive io.nm4j.core;
  requires io.nm4j.ffi;

  exports io.nm4j.shm to
      io.nm4j,
      io.nm4j.cli;
}
