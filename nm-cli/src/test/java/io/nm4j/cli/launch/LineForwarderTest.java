package io.nm4j.cli.launch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.io.PipedInputStream;
import java.io.PipedOutputStream;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class LineForwarderTest {
  private static final int LIMIT = 4 << 20;

  @Test
  void aLineOfOneByteOverTheLimitComesWholeButInTwoWrites() throws InterruptedException {
    assertThat(writesOfALine(LIMIT)).containsExactly(LIMIT);
    assertThat(writesOfALine(LIMIT + 1)).containsExactly(LIMIT, 1);
  }

  @Test
  void aProgressBarIsPassedOnWhileItMovesAndKeepsItsTag() throws Exception {
    var terminal = new ByteArrayOutputStream();
    var rank = new PipedOutputStream();
    var forwarder =
        new LineForwarder(
                new PipedInputStream(rank), new SharedOutput(terminal, () -> {}), "[0] ", false)
            .start();
    rank.write("\rstep 1".getBytes(UTF_8));
    rank.flush();
    await().until(() -> terminal.toString(UTF_8).equals("\r[0] step 1"));
    rank.write("\rstep 2\r\ndone\r\n".getBytes(UTF_8));
    rank.close();
    forwarder.finish();
    assertThat(terminal.toString(UTF_8)).isEqualTo("\r[0] step 1\r[0] step 2\r\n[0] done\r\n");
  }

  private static List<Integer> writesOfALine(int length) throws InterruptedException {
    byte[] line = new byte[length];
    line[length - 1] = '\n';
    List<Integer> writes = new CopyOnWriteArrayList<>();
    OutputStream terminal =
        new ByteArrayOutputStream() {
          @Override
          public synchronized void flush() {
            writes.add(size());
            reset();
          }
        };
    new LineForwarder(
            new ByteArrayInputStream(line), new SharedOutput(terminal, () -> {}), "", false)
        .start()
        .finish();
    return writes;
  }
}
