/** Tagged, reactive messaging over RDMA, shared memory and TCP. */
@SuppressWarnings("module") // The other modules are built later.
module io.nm4j {
  requires static transitive org.jspecify;
  requires transitive reactor.core;
  requires transitive org.reactivestreams;
  requires io.nm4j.core;
  requires io.nm4j.ibverbs;
  requires io.nm4j.shm;
  requires org.agrona;
  requires static micrometer.core;
  requires static reactor.blockhound;
  requires io.nm4j.tcp;

  exports io.nm4j;
  exports io.nm4j.micrometer;
  exports io.nm4j.flow to
      io.nm4j.ranks,
      io.nm4j.rsocket;
  exports io.nm4j.service to
      io.nm4j.cli;
  exports io.nm4j.status to
      io.nm4j.cli;
  exports io.nm4j.bridge to
      io.nm4j.cli,
      io.nm4j.netty,
      io.nm4j.ranks,
      io.nm4j.rsocket,
      io.nm4j.test;
}
