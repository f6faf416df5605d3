/** RSocket's client and server transports, on nm4j's services. */
module io.nm4j.rsocket {
  requires static transitive org.jspecify;
  requires transitive io.nm4j;
  requires transitive io.netty.buffer;
  requires transitive rsocket.core;
  requires io.netty.common;
  requires io.nm4j.core;

  exports io.nm4j.rsocket;
}
