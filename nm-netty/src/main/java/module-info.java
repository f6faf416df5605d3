/** A Netty transport, on nm4j's connections. */
module io.nm4j.netty {
  requires static transitive org.jspecify;
  requires transitive io.nm4j;
  requires transitive io.netty.transport;
  requires static transitive reactor.netty.core;
  requires io.netty.buffer;
  requires io.netty.common;
  requires io.nm4j.core;

  exports io.nm4j.netty;
}
