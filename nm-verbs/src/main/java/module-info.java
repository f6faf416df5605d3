/** The verbs as a Java interface, and its libibverbs binding. For nm4j's own modules only. */
@SuppressWarnings("module") // The siblings are built later.
module io.nm4j.verbs {
  requires static transitive org.jspecify;
  requires io.nm4j.ffi;

  exports io.nm4j.verbs to
      io.nm4j.cli,
      io.nm4j.disni,
      io.nm4j.ibverbs,
      io.nm4j.softhca,
      io.nm4j.srq,
      io.nm4j.udconnect,
      io.nm4j.test;
  exports io.nm4j.verbs.libibverbs to
      io.nm4j.cli,
      io.nm4j.disni,
      io.nm4j.ibverbs;
}
