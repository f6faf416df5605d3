package io.nm4j;

import io.nm4j.core.Engine;
import io.nm4j.core.Platform;
import io.nm4j.core.progress.Wakeups;
import io.nm4j.core.setting.Settings;
import java.util.function.Consumer;

/** Lets tests in other packages make a node that they step by hand. */
public final class ThreadlessNodes {
  private ThreadlessNodes() {}

  public static Node open(Settings settings, Platform platform, Consumer<Engine> addDrivers) {
    return new Node(settings, platform, new Wakeups(), addDrivers);
  }
}
