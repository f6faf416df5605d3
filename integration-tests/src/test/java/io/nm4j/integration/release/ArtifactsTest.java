package io.nm4j.integration.release;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.module.ModuleDescriptor.Exports;
import java.lang.module.ModuleFinder;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("full")
class ArtifactsTest {
  static List<String> modules() throws Exception {
    return Release.managedBy("nm4j-bom/pom.xml");
  }

  @Test
  void theBomHasEveryModuleThatAnotherMayDependOn() throws Exception {
    assertThat(modules())
        .contains("reactor-api")
        .containsExactlyInAnyOrderElementsOf(Release.managedBy("pom.xml"));
  }

  @ParameterizedTest
  @MethodSource("modules")
  void everyModuleHasItsSources(String module) throws IOException {
    assertThat(entries(Release.jar(module, "-sources")))
        .extracting(ZipEntry::getName)
        .anyMatch(name -> name.endsWith("/package-info.java"));
  }

  @ParameterizedTest
  @MethodSource("modules")
  void aJarDoesNotSayWhenOrByWhomItWasBuilt(String module) throws IOException {
    Path jar = Release.jar(module, "");
    assertThat(entries(jar)).allMatch(entry -> entry.getTimeLocal().getYear() == 2000);
    try (var zip = new ZipFile(jar.toFile())) {
      assertThat(zip.getInputStream(zip.getEntry("META-INF/MANIFEST.MF")))
          .hasContent("Manifest-Version: 1.0\n\n");
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"reactor-api", "nm-ranks", "nm-rsocket", "nm-netty", "nm-test", "nm-disni"})
  void javadocCoversExactlyTheExportedPackages(String module) throws IOException {
    List<String> exported =
        ModuleFinder.of(Release.jar(module, "")).findAll().stream()
            .flatMap(found -> found.descriptor().exports().stream())
            .filter(export -> !export.isQualified())
            .map(Exports::source)
            .map(name -> name.replace('.', '/') + "/package-summary.html")
            .toList();
    assertThat(entries(Release.jar(module, "-javadoc")))
        .extracting(ZipEntry::getName)
        .filteredOn(name -> name.endsWith("package-summary.html"))
        .containsExactlyInAnyOrderElementsOf(exported);
  }

  private static List<ZipEntry> entries(Path jar) throws IOException {
    try (var zip = new ZipFile(jar.toFile())) {
      return List.copyOf(Collections.list(zip.entries()));
    }
  }
}
