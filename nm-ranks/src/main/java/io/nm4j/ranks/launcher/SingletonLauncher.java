package io.nm4j.ranks.launcher;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/** For a process that no launcher started, like MPI's singleton init: rank 0 of 1. */
final class SingletonLauncher implements Launcher {
  private final Map<String, String> values = new HashMap<>();

  @Override
  public int rank() {
    return 0;
  }

  @Override
  public int size() {
    return 1;
  }

  @Override
  public int localSize() {
    return 1;
  }

  @Override
  public void put(String key, String value) {
    values.put(key, value);
  }

  @Override
  public void fence() {}

  @Override
  public String get(int rank, String key) {
    return Objects.requireNonNull(values.get(key), key);
  }

  @Override
  public void close() {}
}
