package io.nm4j.blockhound;

import io.nm4j.core.progress.Progress;
import reactor.blockhound.BlockHound;
import reactor.blockhound.integration.BlockHoundIntegration;

/**
 * Tells BlockHound that the progress thread may wait while it has no work, as any event loop does.
 * No callback runs inside these methods, so a subscriber that blocks is still caught.
 */
public final class IdleProgress implements BlockHoundIntegration {
  @Override
  public void applyTo(BlockHound.Builder builder) {
    builder.allowBlockingCallsInside(Progress.class.getName(), "keepSpinning");
    builder.allowBlockingCallsInside(Progress.class.getName(), "sleep");
    builder.allowBlockingCallsInside(Progress.class.getName(), "standBy");
  }
}
