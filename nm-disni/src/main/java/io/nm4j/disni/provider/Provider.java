package io.nm4j.disni.provider;

import com.ibm.disni.verbs.IbvQP;
import com.ibm.disni.verbs.RdmaCm;
import com.ibm.disni.verbs.RdmaProvider;
import com.ibm.disni.verbs.RdmaVerbs;
import java.io.IOException;

/** DiSNI's entry point to nm4j. Safe for any thread. */
public final class Provider extends RdmaProvider {
  /** The version of libdisni that DiSNI 2.1 asks for. */
  private static final int INTERFACE_VERSION = 32;

  private final RdmaCm connections = new ConnectionCalls();
  private final RdmaVerbs verbs = new VerbCalls();

  /**
   * Shortens {@code min_rnr_timer}, the time that a peer waits after it finds no receive posted.
   * librdmacm sets it to 655 ms, and DiSNI has no call for it.
   */
  public static void shortenRnrTimer(IbvQP queuePair) throws IOException {
    if (queuePair instanceof QpAdapter queues) {
      queues.shortenRnrTimer();
    }
  }

  @Override
  public RdmaCm openCm() {
    return connections;
  }

  @Override
  public RdmaVerbs openVerbs() {
    return verbs;
  }

  @Override
  public int getVersion() {
    return INTERFACE_VERSION;
  }
}
