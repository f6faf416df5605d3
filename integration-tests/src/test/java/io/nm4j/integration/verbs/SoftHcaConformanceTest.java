package io.nm4j.integration.verbs;

import io.nm4j.softhca.Profile;
import io.nm4j.softhca.fabric.LoopbackFabric;
import io.nm4j.softhca.fabric.SimulatedFabric;
import java.util.Set;
import org.junit.jupiter.api.Nested;

class SoftHcaConformanceTest {
  @Nested
  class SimulatedRoce extends VerbsConformance {
    @Override
    Fixture open() {
      return simulated(Profile.ROCE);
    }
  }

  @Nested
  class SimulatedInfiniband extends VerbsConformance {
    @Override
    Fixture open() {
      return simulated(Profile.INFINIBAND);
    }
  }

  @Nested
  class SimulatedCrowdedRoce extends VerbsConformance {
    @Override
    Fixture open() {
      return simulated(Profile.CROWDED_ROCE);
    }
  }

  @Nested
  class LoopbackRoce extends VerbsConformance {
    @Override
    Fixture open() {
      return loopback(Profile.ROCE);
    }
  }

  @Nested
  class LoopbackInfiniband extends VerbsConformance {
    @Override
    Fixture open() {
      return loopback(Profile.INFINIBAND);
    }
  }

  static Fixture loopback(Profile profile) {
    LoopbackFabric fabric = new LoopbackFabric(profile);
    return new Fixture(fabric.open("soft"), fabric.open("soft"), null, Set.of());
  }

  private static Fixture simulated(Profile profile) {
    SimulatedFabric fabric = new SimulatedFabric(1);
    return new Fixture(
        fabric.add(profile).open("soft"), fabric.add(profile).open("soft"), fabric, Set.of());
  }
}
