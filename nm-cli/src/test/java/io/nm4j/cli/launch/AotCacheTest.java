package io.nm4j.cli.launch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.cli.launch.AotEntry.Use;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The rules of the cache, on files that no JVM loads. */
class AotCacheTest {
  private static final String MANIFEST = "META-INF/MANIFEST.MF";

  @TempDir Path directory;

  @Test
  void anEntryWithAChangedOrMissingFileIsNotIntact() throws IOException {
    assertThat(entry(1).isIntact()).isFalse();
    assertThat(publish(1).isIntact()).isTrue();

    Files.writeString(entry(1).file(Use.RANK), "RANX");
    assertThat(entry(1).isIntact()).isFalse();
    assertThat(publish(1).isIntact()).isTrue();

    Files.delete(entry(1).file(Use.TOOL));
    assertThat(entry(1).isIntact()).isFalse();
  }

  @Test
  void onlyTheLeastRecentlyUsedEntryAndAbandonedDraftsAreDeleted() throws IOException {
    Path other = Files.createFile(directory.resolve("notes"));
    AotEntry abandoned = entry(0).newDraft();
    for (int key = 0; key < AotEntry.MAX_ENTRIES; key++) {
      Files.setLastModifiedTime(publish(key).directory(), FileTime.fromMillis(1000L * key));
    }
    entry(0).markUsed();
    publish(9);

    assertThat(entry(1).directory()).doesNotExist();
    assertThat(abandoned.directory()).doesNotExist();
    assertThat(List.of(entry(0), entry(2), entry(9))).allMatch(AotEntry::isIntact);
    assertThat(other).exists();
  }

  @Test
  void aBuildIsClaimedOnceUntilTheRetryIntervalHasPassed() throws IOException {
    Path log = entry(1).log();
    assertThat(AotCache.claim(log)).isTrue();
    assertThat(AotCache.claim(log)).isFalse();

    Instant earlier = Instant.now().minus(AotCache.RETRY_INTERVAL).minusSeconds(1);
    Files.setLastModifiedTime(log, FileTime.from(earlier));
    assertThat(AotCache.claim(log)).isTrue();
    assertThat(AotCache.claim(log)).isFalse();
  }

  @Test
  void aDirectoryThatCannotBeWrittenIsNoError() throws IOException {
    Path file = Files.createFile(directory.resolve("file"));
    var cache = new AotCache(new AotEntry(file.resolve("entry")));
    var program = new Program("Main", ClassPath.library(), List.of(), List.of());

    cache.buildIfMissing();
    assertThat(cache.apply(program, 1)).isSameAs(program);
  }

  @ParameterizedTest
  @ValueSource(strings = {"-Xmx31g", "-Xms512m", "-ea", "-Dnm4j.drivers=shm", "-XX:+UseSerialGC"})
  void aCommonOptionKeepsTheCache(String option) {
    assertThat(AotOptions.allow(List.of(option))).isTrue();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "-Xmx32g",
        "-Xmx32768m",
        "-Xshare:off",
        "-XX:AOTMode=off",
        "-XX:AOTCache=own.aot",
        "-XX:SharedArchiveFile=own.jsa",
        "-XX:+UseZGC",
        "-javaagent:agent.jar",
        "-Djava.system.class.loader=Own"
      })
  void anOptionThatMayConflictTurnsTheCacheOff(String option) {
    assertThat(AotOptions.allow(List.of("-ea", option))).isFalse();
  }

  @ParameterizedTest
  @CsvSource({
    "app/Main.class, code, false",
    "module-info.class, code, false",
    "lib/Used.class, code, true",
    "lib/settings.txt, text, true",
    "app/Main.class, reads META-INF/MANIFEST.MF, true",
    "app/Main.class, reads java.class.path, true"
  })
  void theOrderMattersIfAProgramReplacesOrInspectsTheLibrary(
      String name, String content, boolean matters) throws IOException {
    Path classes = directory.resolve("classes");
    Files.createDirectories(classes.resolve(name).getParent());
    Files.writeString(classes.resolve(name), content);

    assertThat(ClassPathOrder.matters(ClassPath.of(classes), library())).isEqualTo(matters);
    assertThat(ClassPathOrder.matters(jar("own.jar", MANIFEST, "", name, content), library()))
        .isEqualTo(matters);
  }

  @Test
  void theOrderMattersIfAJarCannotBeCheckedInFull() throws IOException {
    ClassPath linking = jar("own.jar", MANIFEST, "Class-Path: other.jar\n");
    ClassPath broken = ClassPath.of(Files.writeString(directory.resolve("broken.jar"), "text"));
    String[] many = new String[2 * (ClassPathOrder.MAX_FILES + 1)];
    Arrays.setAll(many, Integer::toString);

    assertThat(ClassPathOrder.matters(linking, library())).isTrue();
    assertThat(ClassPathOrder.matters(broken, library())).isTrue();
    assertThat(ClassPathOrder.matters(jar("large.jar", many), library())).isTrue();
  }

  private AotEntry entry(int key) {
    return new AotEntry(directory.resolve("%032x".formatted(key)));
  }

  private AotEntry publish(int key) throws IOException {
    AotEntry draft = entry(key).newDraft();
    for (Use use : Use.values()) {
      Files.writeString(draft.file(use), use.name());
    }
    entry(key).replaceWith(draft);
    return entry(key);
  }

  private ClassPath library() throws IOException {
    return jar(
        "library.jar",
        MANIFEST,
        "",
        "module-info.class",
        "",
        "lib/Used.class",
        "",
        "lib/settings.txt",
        "");
  }

  private ClassPath jar(String name, String... namesAndContents) throws IOException {
    Path file = directory.resolve(name);
    try (var jar = new JarOutputStream(Files.newOutputStream(file))) {
      for (int i = 0; i < namesAndContents.length; i += 2) {
        jar.putNextEntry(new JarEntry(namesAndContents[i]));
        jar.write(namesAndContents[i + 1].getBytes(UTF_8));
      }
    }
    return ClassPath.of(file);
  }
}
