/** MPI-like jobs on nm4j: {@link io.nm4j.ranks.World} and its collectives. */
@SuppressWarnings("module") // The tool is built later.
module io.nm4j.ranks {
  requires static transitive org.jspecify;
  requires transitive io.nm4j;
  requires io.nm4j.core;
  requires io.nm4j.ffi;
  requires org.agrona;

  exports io.nm4j.ranks;
  exports io.nm4j.ranks.launcher to
      io.nm4j.cli;
}
