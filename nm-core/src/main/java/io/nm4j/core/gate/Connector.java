package io.nm4j.core.gate;

import io.nm4j.core.wire.Contact;
import java.util.Map;

/** Gets gates their links. Owned by the engine. */
public interface Connector {
  /** One gate's attempt to connect. It ends by opening that gate, or by failing it. */
  interface Attempt {
    void start();

    /** Closes every link that was not chosen. */
    void stop();

    /** Why each driver that was ruled out, or tried, has not connected. */
    Map<String, String> reasons();
  }

  Attempt newAttempt(GateEndpoint gate, Contact peer);
}
