/** Every restricted FFM call, and the parts of libc that nm4j uses. For nm4j's own modules only. */
@SuppressWarnings("module") // The siblings are built later.
module io.nm4j.ffi {
  requires static transitive org.jspecify;

  exports io.nm4j.ffi to
      io.nm4j,
      io.nm4j.cli,
      io.nm4j.core,
      io.nm4j.disni,
      io.nm4j.ibverbs,
      io.nm4j.ranks,
      io.nm4j.shm,
      io.nm4j.softhca,
      io.nm4j.srq,
      io.nm4j.tcp,
      io.nm4j.udconnect,
      io.nm4j.verbs;
}
