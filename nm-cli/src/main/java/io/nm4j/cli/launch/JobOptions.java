package io.nm4j.cli.launch;

import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How a job is run. Immutable.
 *
 * @param tagged whether each line of output starts with its rank
 * @param timeout zero for none
 * @param keepGoing whether the other ranks carry on when one fails
 * @param trace where the timeline of all ranks goes, if anywhere
 */
public record JobOptions(
    int size, boolean tagged, Duration timeout, boolean keepGoing, @Nullable Path trace) {
  public static JobOptions of(int size, Duration timeout) {
    return new JobOptions(size, false, timeout, false, null);
  }
}
