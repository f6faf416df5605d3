package io.nm4j.softhca.fabric;

import io.nm4j.ffi.Native;
import io.nm4j.softhca.Profile;
import io.nm4j.verbs.Device;
import io.nm4j.verbs.Verbs;
import io.nm4j.verbs.VerbsException;
import java.io.IOException;
import java.util.List;

/**
 * Software HCAs that reach each other across the processes of one host, by RoCE v2 packets in
 * loopback UDP. Needs no privilege and no library. Each open of the device {@code soft} creates an
 * adapter, with a socket and a thread that end when it closes. Safe for any thread.
 */
public final class LoopbackFabric implements Verbs {
  public static final String DEVICE = "soft";

  private final Profile profile;

  public LoopbackFabric(Profile profile) {
    this.profile = profile;
  }

  @Override
  public List<String> deviceNames() {
    return List.of(DEVICE);
  }

  @Override
  public Device open(String name) {
    String problem =
        name.equals(DEVICE) ? Native.unavailable().orElse(null) : "the only device is " + DEVICE;
    if (problem != null) {
      throw new VerbsException(VerbsException.ENODEV, "cannot open " + name + ": " + problem);
    }
    try {
      return LoopbackEndpoint.open(profile);
    } catch (IOException e) {
      throw new VerbsException(VerbsException.EIO, "cannot open " + name + " on loopback: " + e);
    }
  }
}
