package io.nm4j.ffi;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class AffinityTest {

  @Test
  void aPinnedThreadStaysWhereItIs() throws Exception {
    long one = Long.lowestOneBit(Affinity.get());
    long after =
        onItsOwnThread(
            () -> {
              Affinity.set(one);

              return Affinity.get();
            });
    assertThat(after).isEqualTo(one);
  }

  private static long onItsOwnThread(Callable<Long> body) throws Exception {
    FutureTask<Long> task = new FutureTask<>(body);
    Thread.ofPlatform().start(task);
    return task.get(60, TimeUnit.SECONDS);
  }
}
