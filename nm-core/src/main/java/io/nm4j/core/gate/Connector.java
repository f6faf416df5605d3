package io.nm4j.core.gate;

import io.nm4j.core.rail.RailSet;
import io.nm4j.core.wire.Contact;
import java.util.Map;

/** Connects gates to their peers. Owned by the engine. */
public interface Connector {
  /** One gate's attempt to connect. It ends by opening that gate, or by failing it. */
  interface Attempt {
    void start();

    /** Closes every link that was not chosen. */
    void stop();

    /** Why each driver that was ruled out, or tried, has not connected. */
    Map<String, String> reasons();

    /** What went wrong with the drivers that are better than the chosen one; empty if nothing. */
    String fallbackReason(String chosenDriver);

    /** The other end of the last link that connected and was then not chosen; empty if none. */
    String remoteAddress();
  }

  Attempt newAttempt(GateEndpoint gate, Contact peer);

  RailSet.Dialler newRailDialler(GateRails gate, Contact peer);
}
