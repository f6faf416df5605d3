package io.nm4j.disni;

import io.nm4j.disni.install.Installation;

/** Switches DiSNI 2.1 from libdisni to nm4j. */
public final class Disni {
  private Disni() {}

  /**
   * Makes nm4j DiSNI's provider. Call it before anything else uses DiSNI, from any thread; further
   * calls do nothing. It opens no device: a missing library or device is reported by the first
   * endpoint group or event channel.
   *
   * @throws IllegalStateException if DiSNI has already been used, or is another version
   */
  public static void install() {
    Installation.install();
  }
}
