/** The RDMA driver. For nm4j's own modules only. */
@SuppressWarnings("module") // The siblings are built later.
module io.nm4j.ibverbs {
  requires static transitive org.jspecify;
  requires transitive io.nm4j.core;
  requires transitive io.nm4j.udconnect;
  requires transitive io.nm4j.verbs;
  requires io.nm4j.softhca;
  requires io.nm4j.srq;
  requires org.agrona;

  exports io.nm4j.ibverbs to
      io.nm4j,
      io.nm4j.cli,
      io.nm4j.test;
}
