package io.nm4j.disni.provider;

import com.ibm.disni.verbs.IbvQP;
import com.ibm.disni.verbs.RdmaCm;
import com.ibm.disni.verbs.RdmaProvider;
import com.ibm.disni.verbs.RdmaVerbs;
import java.io.IOException;

/** The root of the provider. Safe for any thread. */
public final class Provider extends RdmaProvider {
  /** The version of libdisni that DiSNI 2.1 asks for. */
  private static final int INTERFACE_VERSION = 32;

  private final RdmaCm connections = new ConnectionCalls();
  private final RdmaVerbs verbs = new VerbCalls();

  /**
   * Shortens the pause of a peer that finds no receive posted on a connected queue pair, which
   * librdmacm sets to 655 ms. DiSNI has no call for it.
   */
  public static void shortenReceiverPause(IbvQP queuePair) throws IOException {
    if (queuePair instanceof Queues queues) {
      queues.shortenReceiverPause();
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
