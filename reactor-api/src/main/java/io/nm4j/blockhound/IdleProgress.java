package io.nm4j.blockhound;

import io.nm4j.NodeLoop;
import io.nm4j.core.Engine;
import io.nm4j.core.log.Log;
import io.nm4j.ibverbs.IbverbsDriver;
import reactor.blockhound.BlockHound;
import reactor.blockhound.integration.BlockHoundIntegration;

/**
 * Tells BlockHound that the progress thread may wait while it has no work, as any event loop does.
 * No callback runs inside these methods, so a subscriber that blocks is still caught.
 */
public final class IdleProgress implements BlockHoundIntegration {
  @Override
  public void applyTo(BlockHound.Builder builder) {
    Engine.IDLE_METHODS.forEach(
        (type, methods) ->
            methods.forEach(method -> builder.allowBlockingCallsInside(type, method)));
    // An event loop opens its node once, when its first channel comes.
    builder.allowBlockingCallsInside(NodeLoop.class.getName(), "open");
    // A logger may write to a file, and the rate limit bounds how often.
    builder.allowBlockingCallsInside(Log.class.getName(), "logThrown");
    builder.allowBlockingCallsInside(Log.class.getName(), "isEnabled");
    // It waits for a thread of its own to end, once the node has nothing left to serve.
    builder.allowBlockingCallsInside(IbverbsDriver.class.getName(), "close");
  }
}
