/** The TCP driver. For nm4j's own modules only. */
@SuppressWarnings("module") // The siblings are built later.
module io.nm4j.tcp {
  requires static transitive org.jspecify;
  requires transitive io.nm4j.core;
  requires io.nm4j.ffi;
  requires jdk.net;

  exports io.nm4j.tcp to
      io.nm4j,
      io.nm4j.cli;
}
