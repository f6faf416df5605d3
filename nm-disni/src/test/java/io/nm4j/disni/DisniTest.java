package io.nm4j.disni;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.ibm.disni.util.MemoryUtils;
import com.ibm.disni.util.NativeAffinity;
import com.ibm.disni.verbs.RdmaProvider;
import java.io.File;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

class DisniTest {
  @BeforeAll
  static void install() {
    Disni.install();
  }

  @Test
  void aSecondInstallChangesNothing() throws Exception {
    RdmaProvider first = RdmaProvider.provider();
    Disni.install();

    assertThat(RdmaProvider.provider()).isSameAs(first);
    assertThat(first.getClass().getName()).startsWith("io.nm4j.");
  }

  @Test
  void aBuffersAddressIsThatOfItsFirstByteWhereverItsPositionIs() {
    MemorySegment memory = Arena.ofAuto().allocate(64);
    ByteBuffer buffer = memory.asByteBuffer().position(24).limit(40);

    assertThat(MemoryUtils.getAddress(buffer)).isEqualTo(memory.address());
    assertThat(MemoryUtils.getAddress(buffer.slice())).isEqualTo(memory.address() + 24);
    assertThatThrownBy(() -> MemoryUtils.getAddress(ByteBuffer.allocate(8)))
        .hasMessageContaining("allocateDirect");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aThreadIsPinnedWithoutLibdisni() throws Exception {
    long one = Long.lowestOneBit(NativeAffinity.getAffinity());
    FutureTask<Long> pinned =
        new FutureTask<>(
            () -> {
              NativeAffinity.setAffinity(one);
              NativeAffinity.setAffinity(0);
              return NativeAffinity.getAffinity();
            });
    new Thread(pinned).start();

    assertThat(pinned.get()).isEqualTo(one);
  }

  @Test
  void aLateInstallNamesTheRemedy() throws Exception {
    try (URLClassLoader fresh = freshLoader()) {
      fresh.loadClass("com.ibm.disni.RdmaCmProcessor");

      assertThatThrownBy(() -> installIn(fresh))
          .cause()
          .isInstanceOf(IllegalStateException.class)
          .hasMessageContainingAll("already in use", "-javaagent");
    }
  }

  @Test
  void aProgramsOwnEndpointTypesMayBeLoadedFirst() throws Exception {
    try (URLClassLoader fresh = freshLoader()) {
      for (String type : List.of("ActiveEndpoint", "ActiveEndpointGroup", "ServerEndpoint")) {
        Class.forName("com.ibm.disni.Rdma" + type, true, fresh);
      }
      installIn(fresh);

      assertThat(fresh.loadClass(RdmaProvider.class.getName()).getMethod("provider").invoke(null))
          .extracting(provider -> provider.getClass().getName())
          .isEqualTo(RdmaProvider.provider().getClass().getName());
    }
  }

  @Test
  void noLoggingBackendComesAlong() {
    assertThat(ClassLoader.getSystemResource("org/slf4j/Logger.class")).isNotNull();
    assertThat(ClassLoader.getSystemResource("org/slf4j/impl/StaticLoggerBinder.class")).isNull();
    assertThat(ClassLoader.getSystemResource("org/apache/log4j/Logger.class")).isNull();
  }

  private static void installIn(ClassLoader loader) throws Exception {
    loader.loadClass(Disni.class.getName()).getMethod("install").invoke(null);
  }

  private static URLClassLoader freshLoader() throws Exception {
    List<URL> path = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      path.add(Path.of(entry).toUri().toURL());
    }
    return new URLClassLoader(path.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
  }
}
