package io.nm4j.ibverbs;

import io.nm4j.core.driver.UnusableException;
import io.nm4j.softhca.Profile;
import io.nm4j.softhca.fabric.LoopbackFabric;
import io.nm4j.verbs.Verbs;
import java.util.List;

/** The values of {@code ib.device} that ask for the software HCA: soft, or soft:PROFILE. */
final class SoftwareDevice {
  private static final String NAME = LoopbackFabric.DEVICE;

  private SoftwareDevice() {}

  static boolean isNamedBy(String word) {
    return word.equals(NAME) || word.startsWith(NAME + ":");
  }

  static Verbs fabric(List<String> wanted) throws UnusableException {
    if (wanted.equals(List.of(NAME)) || wanted.equals(List.of(NAME + ":1"))) {
      return new LoopbackFabric(Profile.ROCE);
    }
    for (Profile profile : Profile.ALL) {
      if (wanted.equals(List.of(NAME + ":" + profile))) {
        return new LoopbackFabric(profile);
      }
    }
    throw new UnusableException(
        "ib.device is \"%s\"; the software HCA must stand alone, as soft or soft:PROFILE with one of %s"
            .formatted(String.join(",", wanted), Profile.ALL));
  }
}
