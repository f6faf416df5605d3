/** Runs DiSNI programs on nm4j's binding of the verbs. */
module io.nm4j.disni {
  requires static transitive org.jspecify;
  requires transitive disni;
  requires transitive org.reactivestreams;
  requires transitive reactor.core;
  requires io.nm4j.ffi;
  requires io.nm4j.verbs;

  exports io.nm4j.disni;
}
