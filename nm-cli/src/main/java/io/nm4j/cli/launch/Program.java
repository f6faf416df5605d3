package io.nm4j.cli.launch;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.stream.Stream;
import java.util.zip.ZipException;

/**
 * What each rank runs. Immutable.
 *
 * @param main a class, or a source file
 */
public record Program(
    String main, ClassPath classPath, List<String> jvmOptions, List<String> arguments) {

  /** Ten to thirty times the JVM's own thresholds, which a hot loop still passes at once. */
  static final List<String> OPTIMISE_LATER =
      List.of(
          "-XX:Tier4InvocationThreshold=100000",
          "-XX:Tier4MinInvocationThreshold=20000",
          "-XX:Tier4CompileThreshold=200000",
          "-XX:Tier4BackEdgeThreshold=400000");

  /** The part of the host's memory that the heaps of all ranks may take together. */
  private static final double HEAPS_PERCENT = 75;

  private static final double DEFAULT_HEAP_PERCENT = 25;

  /** A main class on this JVM's own class path. */
  public static Program of(Class<?> main, List<String> jvmOptions, List<String> arguments) {
    return new Program(main.getName(), ClassPath.tool(), jvmOptions, arguments);
  }

  /** Resolves a name as the user typed it: a source file, a jar or a class. */
  public static Program find(
      String name, ClassPath own, List<String> jvmOptions, List<String> arguments)
      throws IOException {
    Path file = Path.of(name);
    ClassPath classPath = own.then(ClassPath.library());
    if ((isSource(name) || ClassPath.isJar(file)) && !Files.isRegularFile(file)) {
      throw new IOException("there is no file " + name);
    }
    if (isSource(name)) {
      return new Program(name, classPath, jvmOptions, arguments);
    }
    if (ClassPath.isJar(file)) {
      return new Program(mainOf(file), ClassPath.of(file).then(classPath), jvmOptions, arguments);
    }
    if (own.entries().isEmpty()) {
      classPath = ClassPath.of(Path.of("")).then(classPath);
    }
    requireClass(name, classPath);
    return new Program(name, classPath, jvmOptions, arguments);
  }

  /** The command line of one rank. */
  public List<String> command() {
    var command = new ArrayList<String>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.add("--enable-native-access=ALL-UNNAMED");
    command.addAll(jvmOptions);
    command.addAll(List.of("-cp", classPath.toString(), main));
    command.addAll(arguments);
    return command;
  }

  /** This program as classes, which go into a new directory if they must be compiled. */
  Program compiled(Path directory) throws IOException {
    if (!isSource()) {
      return this;
    }
    boolean preview = jvmOptions.contains("--enable-preview");
    String mainClass =
        SourceCompiler.compile(Path.of(main), classPath, preview, Files.createDirectory(directory));
    return new Program(mainClass, ClassPath.of(directory).then(classPath), jvmOptions, arguments);
  }

  /** This program as one of so many that share the host. The user's options win. */
  Program forRanks(int ranks) {
    var options = new ArrayList<String>();
    if (ranks > Runtime.getRuntime().availableProcessors()) {
      // Each rank's optimising compiler would keep other ranks waiting for whole time slices.
      options.addAll(OPTIMISE_LATER);
    }
    double share = HEAPS_PERCENT / ranks;
    if (share < DEFAULT_HEAP_PERCENT && !setsHeapShare()) {
      options.add(String.format(Locale.ROOT, "-XX:MaxRAMPercentage=%.4f", share));
      // A percentage lifts the JVM's own limit, below which pointers are compressed.
      options.add("-XX:ErgoHeapSizeLimit=30g");
    }
    return withDefaults(options);
  }

  /** This program with JVM options that come before its own. */
  Program withDefaults(List<String> defaults) {
    return new Program(
        main, classPath, Stream.concat(defaults.stream(), jvmOptions.stream()).toList(), arguments);
  }

  private boolean setsHeapShare() {
    return Stream.concat(
            jvmOptions.stream(),
            Stream.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS").map(System::getenv))
        .anyMatch(options -> options != null && options.contains("-XX:MaxRAM"));
  }

  boolean isSource() {
    return isSource(main);
  }

  private static boolean isSource(String name) {
    return name.endsWith(".java");
  }

  private static String mainOf(Path jar) throws IOException {
    try (var file = new JarFile(jar.toFile())) {
      Manifest manifest = file.getManifest();
      String main =
          manifest == null
              ? null
              : manifest.getMainAttributes().getValue(Attributes.Name.MAIN_CLASS);
      if (main == null) {
        throw new IOException("%s names no Main-Class; use \"-cp %s CLASS\"".formatted(jar, jar));
      }
      return main.strip();
    } catch (ZipException e) {
      throw new IOException("%s is not a jar: %s".formatted(jar, e.getMessage()), e);
    }
  }

  /** Checked here, so that the error is printed once and not by every rank. */
  private static void requireClass(String name, ClassPath classPath) throws IOException {
    var urls = new ArrayList<URL>();
    for (Path entry : classPath.entries()) {
      urls.add(entry.toUri().toURL());
    }
    try (var loader = new URLClassLoader(urls.toArray(URL[]::new), null)) {
      if (loader.findResource(name.replace('.', '/') + ".class") == null) {
        throw new IOException(
            "there is no class %s; PROGRAM is a .java file, a jar, or a class that -cp leads to"
                .formatted(name));
      }
    }
  }
}
