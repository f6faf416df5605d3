package io.nm4j.tcp;

import static java.net.StandardSocketOptions.SO_KEEPALIVE;
import static jdk.net.ExtendedSocketOptions.TCP_KEEPCOUNT;
import static jdk.net.ExtendedSocketOptions.TCP_KEEPIDLE;
import static jdk.net.ExtendedSocketOptions.TCP_KEEPINTERVAL;

import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Set;

/**
 * How the kernel probes an idle connection. The peer's kernel answers, so a paused peer passes.
 *
 * @param seconds of silence before each probe
 * @param probes that go unanswered before the connection fails
 */
record KeepAlive(int seconds, int probes) {
  /** Fails a cut path within the timeout, or in the two seconds that the kernel needs at least. */
  static KeepAlive within(Duration timeout) {
    int seconds = (int) Math.max(1, timeout.toSeconds() / 10);
    // The kernel's timers fire up to an eighth late, and one more period ends the last probe.
    long periods = timeout.toMillis() * 8 / 9 / (1000L * seconds);
    return new KeepAlive(seconds, (int) Math.max(1, periods - 1));
  }

  void apply(SocketChannel channel) throws IOException {
    channel.setOption(SO_KEEPALIVE, true);
    if (channel
        .supportedOptions()
        .containsAll(Set.of(TCP_KEEPIDLE, TCP_KEEPINTERVAL, TCP_KEEPCOUNT))) {
      channel.setOption(TCP_KEEPIDLE, seconds);
      channel.setOption(TCP_KEEPINTERVAL, seconds);
      channel.setOption(TCP_KEEPCOUNT, probes);
    }
  }
}
