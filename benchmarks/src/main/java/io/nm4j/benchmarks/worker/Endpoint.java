package io.nm4j.benchmarks.worker;

import java.io.IOException;

/** One end of the connection that a benchmark uses. The runner exchanges the two addresses. */
interface Endpoint {
  /** One line of text that the other end needs in order to connect. */
  String address();

  void connect(String address) throws IOException;
}
