/** The nm4j tool. */
module io.nm4j.cli {
  requires static transitive org.jspecify;
  requires HdrHistogram;
  requires com.google.gson;
  requires info.picocli;
  requires io.nm4j.core;
  requires io.nm4j.ffi;
  requires io.nm4j.ibverbs;
  requires io.nm4j.ranks;
  requires io.nm4j.tcp;
  requires java.logging;
  requires java.management;
  requires jdk.compiler;
  requires jdk.jfr;
  requires jdk.unsupported;

  opens io.nm4j.cli to
      info.picocli;
  opens io.nm4j.cli.bench to
      com.google.gson;
}
