/** Management transactions over UD, and the connection handshake. For nm4j's own modules only. */
@SuppressWarnings("module") // The siblings are built later.
module io.nm4j.udconnect {
  requires static transitive org.jspecify;
  requires transitive io.nm4j.core;
  requires transitive io.nm4j.verbs;

  exports io.nm4j.udconnect.connect to
      io.nm4j.ibverbs;
  exports io.nm4j.udconnect.datagram to
      io.nm4j.ibverbs;
  exports io.nm4j.udconnect.mad to
      io.nm4j.ibverbs;
  exports io.nm4j.udconnect.query to
      io.nm4j,
      io.nm4j.cli,
      io.nm4j.ibverbs;
}
