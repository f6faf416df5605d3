package io.nm4j.integration.structure;

import com.tngtech.archunit.ArchConfiguration;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.module.ModuleDescriptor;
import java.net.URI;
import java.net.URL;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;

/** The compiled source of nm4j's modules, read once for all the tests of its structure. */
final class Product {
  private static final String DESCRIPTOR = "module-info.class";

  static final List<ModuleDescriptor> MODULES;
  static final JavaClasses CLASSES;

  static {
    List<ModuleDescriptor> modules = new ArrayList<>();
    List<URL> roots = new ArrayList<>();
    try {
      for (URL url : Collections.list(Product.class.getClassLoader().getResources(DESCRIPTOR))) {
        try (InputStream in = url.openStream()) {
          ModuleDescriptor module = ModuleDescriptor.read(in);
          if (isWithin(module.name(), "io.nm4j")) {
            modules.add(module);
            roots.add(URI.create(url.toString().replace(DESCRIPTOR, "")).toURL());
          }
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    // The names of other people's classes are enough, and reading them would take most of the time.
    ArchConfiguration.get().setResolveMissingDependenciesFromClassPath(false);
    MODULES = List.copyOf(modules);
    CLASSES = new ClassFileImporter().importUrls(roots);
  }

  private Product() {}

  /** The name of the module that holds a class, which is its root package; or "" if not ours. */
  static String moduleOf(JavaClass type) {
    return MODULES.stream()
        .map(ModuleDescriptor::name)
        .filter(root -> isWithin(type.getPackageName(), root))
        .max(Comparator.comparingInt(String::length))
        .orElse("");
  }

  /** Whether users may refer to it: its package is exported to all, and it is visible there. */
  static boolean isForUsers(JavaClass type) {
    return Surface.isVisible(type)
        && MODULES.stream()
            .flatMap(module -> module.exports().stream())
            .anyMatch(
                export -> !export.isQualified() && export.source().equals(type.getPackageName()));
  }

  static boolean isWithin(String name, String root) {
    return name.equals(root) || name.startsWith(root + ".");
  }
}
