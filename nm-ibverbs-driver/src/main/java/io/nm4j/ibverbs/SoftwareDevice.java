package io.nm4j.ibverbs;

import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.setting.NetworkFilter;
import io.nm4j.softhca.Profile;
import io.nm4j.softhca.fabric.LoopbackFabric;
import io.nm4j.verbs.Verbs;
import java.util.List;
import java.util.stream.Stream;

/** The values of {@code ib.device} that ask for the software HCA: soft, or soft:PROFILE. */
final class SoftwareDevice {
  private static final String NAME = LoopbackFabric.DEVICE;

  private SoftwareDevice() {}

  static boolean isNamedBy(NetworkFilter filter) {
    return filter.included().stream()
        .anyMatch(term -> term.text().equals(NAME) || term.text().startsWith(NAME + ":"));
  }

  static Verbs fabric(NetworkFilter filter) throws UnusableException {
    List<String> wanted = filter.included().stream().map(NetworkFilter.Term::text).toList();
    if (wanted.equals(List.of(NAME)) || wanted.equals(List.of(NAME + ":1"))) {
      return new LoopbackFabric(Profile.ROCE);
    }
    List<Profile> profiles = Stream.concat(Profile.ALL.stream(), Profile.MODELS.stream()).toList();
    for (Profile profile : profiles) {
      if (wanted.equals(List.of(NAME + ":" + profile))) {
        return new LoopbackFabric(profile);
      }
    }
    throw new UnusableException(
        "ib.device is \"%s\"; the software HCA must stand alone, as soft or soft:PROFILE with one of %s"
            .formatted(String.join(",", wanted), profiles));
  }
}
