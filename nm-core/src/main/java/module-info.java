/** The engine, with one interface upward and one to the drivers. For nm4j's own modules only. */
@SuppressWarnings("module") // Those modules are built later.
module io.nm4j.core {
  requires static transitive org.jspecify;
  requires static jdk.jfr;
  requires io.nm4j.ffi;
  requires org.agrona;
  requires org.jctools.core;

  exports io.nm4j.core.spi to
      io.nm4j,
      io.nm4j.cli,
      io.nm4j.ranks,
      io.nm4j.rsocket,
      io.nm4j.test;

  // Every module logs through this package.
  exports io.nm4j.core.log to
      io.nm4j,
      io.nm4j.cli,
      io.nm4j.ibverbs,
      io.nm4j.netty,
      io.nm4j.ranks,
      io.nm4j.rsocket,
      io.nm4j.shm,
      io.nm4j.srq,
      io.nm4j.tcp,
      io.nm4j.udconnect;

  // For the modules that make an engine and read URLs.
  exports io.nm4j.core to
      io.nm4j,
      io.nm4j.cli,
      io.nm4j.test;
  exports io.nm4j.core.progress to
      io.nm4j.test;
  exports io.nm4j.core.wire to
      io.nm4j,
      io.nm4j.cli;
  exports io.nm4j.core.driver to
      io.nm4j,
      io.nm4j.cli,
      io.nm4j.ibverbs,
      io.nm4j.netty,
      io.nm4j.shm,
      io.nm4j.srq,
      io.nm4j.tcp,
      io.nm4j.udconnect,
      io.nm4j.test;
  exports io.nm4j.core.counter to
      io.nm4j,
      io.nm4j.cli,
      io.nm4j.ibverbs,
      io.nm4j.shm,
      io.nm4j.srq,
      io.nm4j.tcp,
      io.nm4j.udconnect,
      io.nm4j.test;
  exports io.nm4j.core.setting to
      io.nm4j,
      io.nm4j.cli,
      io.nm4j.ibverbs,
      io.nm4j.shm,
      io.nm4j.srq,
      io.nm4j.tcp,
      io.nm4j.udconnect,
      io.nm4j.test;
  exports io.nm4j.core.time to
      io.nm4j,
      io.nm4j.cli,
      io.nm4j.ibverbs,
      io.nm4j.shm,
      io.nm4j.srq,
      io.nm4j.tcp,
      io.nm4j.udconnect,
      io.nm4j.test;
}
