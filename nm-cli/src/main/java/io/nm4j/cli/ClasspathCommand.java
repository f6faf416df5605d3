package io.nm4j.cli;

import io.nm4j.cli.launch.ClassPath;
import picocli.CommandLine.Command;

@Command(
    name = "classpath",
    description = "Prints the class path of nm4j and the libraries that it needs.",
    footer =
        "%nExample:%n  java --enable-native-access=ALL-UNNAMED -cp \"$(nm4j classpath)\" Main.java")
final class ClasspathCommand implements Runnable {
  @Override
  public void run() {
    System.out.println(ClassPath.library());
  }
}
