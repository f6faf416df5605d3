package io.nm4j.tcp;

import static java.net.StandardSocketOptions.SO_KEEPALIVE;
import static jdk.net.ExtendedSocketOptions.TCP_KEEPCOUNT;
import static jdk.net.ExtendedSocketOptions.TCP_KEEPIDLE;
import static jdk.net.ExtendedSocketOptions.TCP_KEEPINTERVAL;

import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * TCP keepalive settings. The peer's kernel answers, so a paused peer is not taken for dead.
 *
 * @param seconds of silence before each keepalive
 * @param count the keepalives that go unanswered before the connection fails
 */
record KeepaliveOptions(int seconds, int count) {
  /**
   * Detects a broken path within the timeout, or in the two seconds that the kernel needs at least.
   */
  static KeepaliveOptions within(Duration timeout) {
    int seconds = (int) Math.max(1, timeout.toSeconds() / 10);
    // The kernel's timers fire up to an eighth late, and the last keepalive waits one more period.
    long periods = timeout.toMillis() * 8 / 9 / (1000L * seconds);
    return new KeepaliveOptions(seconds, (int) Math.max(1, periods - 1));
  }

  /** How long a path has been silent when its keepalives fail. */
  long silentNanos() {
    return TimeUnit.SECONDS.toNanos((long) seconds * (count + 1));
  }

  void apply(SocketChannel channel) throws IOException {
    channel.setOption(SO_KEEPALIVE, true);
    if (channel
        .supportedOptions()
        .containsAll(Set.of(TCP_KEEPIDLE, TCP_KEEPINTERVAL, TCP_KEEPCOUNT))) {
      channel.setOption(TCP_KEEPIDLE, seconds);
      channel.setOption(TCP_KEEPINTERVAL, seconds);
      channel.setOption(TCP_KEEPCOUNT, count);
    }
  }
}
