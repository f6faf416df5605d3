package io.nm4j.integration.verbs;

import io.nm4j.softhca.Adapter;
import io.nm4j.softhca.Profile;
import io.nm4j.softhca.fabric.SimulatedFabric;
import java.util.Set;

/** A fixture on a simulated fabric, with the adapters behind its ends. */
record Simulation(SimulatedFabric fabric, Adapter a, Adapter b, Fixture fixture) {
  static Simulation of(long seed, Profile profile) {
    SimulatedFabric fabric = new SimulatedFabric(seed);
    Adapter a = fabric.add(profile);
    Adapter b = fabric.add(profile);
    return new Simulation(
        fabric, a, b, new Fixture(a.open("soft"), b.open("soft"), fabric, Set.of()));
  }

  /** Lets a virtual second pass. */
  void settle() {
    fabric.advanceTo(fabric.now() + 1_000_000_000);
  }
}
