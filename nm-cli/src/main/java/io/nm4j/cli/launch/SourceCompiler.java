package io.nm4j.cli.launch;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.util.JavacTask;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import javax.tools.ForwardingJavaFileObject;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/**
 * Compiles a source file, and the files beside it that it uses, as {@code java File.java} would.
 */
final class SourceCompiler {
  private SourceCompiler() {}

  /** Returns the name of the main class. The compiler's messages go to standard error. */
  static String compile(Path source, ClassPath classPath, boolean preview, Path output)
      throws IOException {
    JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
    if (javac == null) {
      throw new IOException("this Java has no compiler for " + source + "; use a JDK");
    }
    var options = new ArrayList<>(List.of("-g", "-proc:none", "-Xlint:none"));
    if (preview) {
      options.addAll(
          List.of("--enable-preview", "--source", Integer.toString(Runtime.version().feature())));
    }
    try (StandardJavaFileManager files = javac.getStandardFileManager(null, null, UTF_8)) {
      var units = List.of(new AnyNameSource(files.getJavaFileObjects(source).iterator().next()));
      var parser =
          (JavacTask) javac.getTask(Writer.nullWriter(), files, null, options, null, units);
      CompilationUnitTree unit = parser.parse().iterator().next();
      String packageName = unit.getPackageName() == null ? "" : unit.getPackageName().toString();
      options.addAll(List.of("-cp", classPath.toString(), "-d", output.toString()));
      options.addAll(
          List.of("-sourcepath", root(source, packageName).toString(), "-Xprefer:source"));
      if (!javac.getTask(null, files, null, options, null, units).call()) {
        throw new IOException(source + " does not compile");
      }
      return (packageName.isEmpty() ? "" : packageName + ".") + mainClass(source, unit);
    }
  }

  /** The class that is named like the file, or else the first. */
  private static String mainClass(Path source, CompilationUnitTree unit) throws IOException {
    List<String> classes =
        unit.getTypeDecls().stream()
            .filter(ClassTree.class::isInstance)
            .map(type -> ((ClassTree) type).getSimpleName().toString())
            .toList();
    if (classes.isEmpty()) {
      throw new IOException(source + " declares no class and no main method");
    }
    return classes.stream()
        .filter(name -> source.endsWith(name + ".java"))
        .findFirst()
        .orElse(classes.getFirst());
  }

  /** Where the tree of packages starts, or the file's directory if the two do not match. */
  private static Path root(Path source, String packageName) {
    Path directory = source.toAbsolutePath().resolveSibling("").normalize();
    Path packages = Path.of(packageName.replace('.', '/'));
    return packageName.isEmpty() || !directory.endsWith(packages)
        ? directory
        : directory.resolve("../".repeat(packages.getNameCount())).normalize();
  }

  /** A file whose public class need not share its name. */
  private static final class AnyNameSource extends ForwardingJavaFileObject<JavaFileObject> {
    AnyNameSource(JavaFileObject file) {
      super(file);
    }

    @Override
    public boolean isNameCompatible(String simpleName, Kind kind) {
      return kind == Kind.SOURCE && !simpleName.endsWith("-info");
    }
  }
}
