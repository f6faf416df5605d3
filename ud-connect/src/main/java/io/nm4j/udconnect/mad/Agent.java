package io.nm4j.udconnect.mad;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Answers the requests for one attribute. Called by the engine. */
public interface Agent {
  /**
   * Handles a request, which may be a repeat or long out of date.
   *
   * @return at most {@link Mad#DATA_BYTES}, or null to send no response, so that the peer retries
   */
  @Nullable ByteBuffer answer(Mad request);
}
