package io.nm4j.test.simulation;

import io.nm4j.softhca.Adapter;
import io.nm4j.softhca.Profile;
import io.nm4j.softhca.fabric.SimulatedFabric;
import io.nm4j.verbs.Device;
import io.nm4j.verbs.Port;
import io.nm4j.verbs.Verbs;
import java.util.List;
import java.util.stream.IntStream;

/** The adapters of one simulated host. */
record Ports(List<Adapter> adapters) implements Verbs {
  static Ports of(Adapter... adapters) {
    return new Ports(List.of(adapters));
  }

  static Ports add(SimulatedFabric fabric, Profile profile, int count) {
    return new Ports(
        IntStream.range(0, count).mapToObj(i -> fabric.add("hca" + i, profile)).toList());
  }

  static void setState(Adapter adapter, Port.State state) {
    adapter.changePort(port -> port.withState(state));
  }

  Adapter get(int index) {
    return adapters.get(index);
  }

  /** What all of them hold. */
  Adapter.Usage usage() {
    return adapters.stream()
        .map(Adapter::usage)
        .reduce(
            Adapter.Usage.NONE,
            (a, b) ->
                new Adapter.Usage(
                    a.resources() + b.resources(),
                    a.queuePairs() + b.queuePairs(),
                    a.registeredBytes() + b.registeredBytes(),
                    a.sharedReceives() + b.sharedReceives()));
  }

  @Override
  public List<String> deviceNames() {
    return adapters.stream().map(adapter -> adapter.deviceNames().getFirst()).toList();
  }

  @Override
  public Device open(String name) {
    return get(deviceNames().indexOf(name)).open(name);
  }
}
