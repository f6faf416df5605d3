package io.nm4j.verbs;

import java.util.List;

/** A source of devices: libibverbs, or a software fabric. Safe for any thread. */
public interface Verbs {
  /** The devices present now, such as {@code mlx5_0}. */
  List<String> deviceNames();

  /** Opens a device, which the caller closes. Each open device has its own resources. */
  Device open(String name);
}
