package io.nm4j.cli.launch;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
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
