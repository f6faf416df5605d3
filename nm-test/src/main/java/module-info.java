/** Nodes on a simulated network, in virtual time, for tests. */
module io.nm4j.test {
  requires static transitive org.jspecify;
  requires transitive io.nm4j;
  requires io.nm4j.core;
  requires io.nm4j.ibverbs;
  requires io.nm4j.softhca;

  exports io.nm4j.test;
}
