/** The shared receive queue and its completion channel. For nm4j's own modules only. */
@SuppressWarnings("module") // The siblings are built later.
module io.nm4j.srq {
  requires static transitive org.jspecify;
  requires transitive io.nm4j.core;
  requires transitive io.nm4j.verbs;
  requires org.agrona;

  exports io.nm4j.srq to
      io.nm4j.ibverbs;
}
