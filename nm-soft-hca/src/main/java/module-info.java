/** A strict software HCA, and the fabrics under it. For nm4j's own modules only. */
@SuppressWarnings("module") // The siblings are built later.
module io.nm4j.softhca {
  requires static transitive org.jspecify;
  requires transitive io.nm4j.verbs;
  requires io.nm4j.ffi;

  exports io.nm4j.softhca to
      io.nm4j.cli,
      io.nm4j.ibverbs,
      io.nm4j.test;
  exports io.nm4j.softhca.fabric to
      io.nm4j.cli,
      io.nm4j.ibverbs,
      io.nm4j.test;
  exports io.nm4j.softhca.wire to
      io.nm4j.cli,
      io.nm4j.ibverbs;
}
