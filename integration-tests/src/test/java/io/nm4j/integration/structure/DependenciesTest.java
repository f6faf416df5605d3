package io.nm4j.integration.structure;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static io.nm4j.integration.structure.Product.CLASSES;
import static io.nm4j.integration.structure.Product.isWithin;
import static io.nm4j.integration.structure.Product.moduleOf;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaCodeUnitAccess;
import com.tngtech.archunit.core.domain.JavaMember;
import java.lang.foreign.AddressLayout;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.module.ModuleDescriptor;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Which way dependencies point. Names are of modules and packages, less the prefix io.nm4j. */
class DependenciesTest {
  private static final String API = "api";
  private static final String BRIDGE = "io.nm4j.bridge";

  /** Each module, and after the colon those that it may use. */
  private static final String MODULES =
      """
      ffi:
      verbs: ffi
      softhca: ffi verbs
      core: ffi
      udconnect: core verbs
      srq: core verbs
      ibverbs: ffi verbs softhca core udconnect srq
      shm: ffi core
      tcp: ffi core
      api: core udconnect ibverbs shm tcp
      ranks: ffi core api
      disni: ffi verbs
      rsocket: core api
      netty: core api
      test: verbs softhca core ibverbs api
      cli: ffi verbs softhca core udconnect ibverbs shm tcp api ranks
      """;

  /** Of its module's packages, each may use only those on the lines above its own. */
  private static final String CORE_LAYERS =
      """
      core.collection core.counter core.log core.setting core.time
      core.budget core.driver core.wire
      core.spi
      core.progress
      core.rail core.watchdog
      core.strategy
      core.protocol.rma
      core.match
      core.protocol
      core.gate
      core.wireup
      core
      """;

  /**
   * Modules, and the packages and classes of the engine that they may use. A driver is lent
   * counters, settings and timers. The API and the tool also make engines and drivers, and read
   * URLs.
   */
  private static final String VISIBLE =
      """
      ranks rsocket: spi log
      netty: log driver.Channels
      shm tcp ibverbs udconnect srq: driver counter log setting time
      test: spi driver counter setting time progress Engine Platform
      api cli: spi driver counter log setting Engine Platform wire.Contact wire.Feature wire.NodeId wire.MalformedException
      """;

  private static final String API_LAYERS =
      """
      flow service
      status
      api
      blockhound micrometer
      """;

  private static final List<Dependency> DEPENDENCIES =
      CLASSES.stream().flatMap(type -> type.getDirectDependenciesFromSelf().stream()).toList();

  @Test
  void aModuleUsesOnlyThoseBelowIt() {
    Map<String, List<String>> allowed = new HashMap<>();
    for (String line : MODULES.lines().toList()) {
      List<String> words = List.of(line.split(":? |:"));
      assertThat(allowed.keySet())
          .as("the modules above %s", line)
          .containsAll(words.subList(1, words.size()));
      allowed.put(words.getFirst(), words);
    }
    assertThat(Product.MODULES.stream().map(ModuleDescriptor::name).map(DependenciesTest::brief))
        .as("A module needs a line in MODULES, and a place among this module's dependencies")
        .containsExactlyInAnyOrderElementsOf(allowed.keySet());
    forbid(
        "Move the code to a module that may use its target; or, if the design allows the"
            + " dependency, add it to MODULES",
        use -> {
          String to = moduleOf(target(use));
          return !to.isEmpty()
              && !allowed.get(brief(moduleOf(use.getOriginClass()))).contains(brief(to));
        });
  }

  @Test
  void packagesFormNoCycle() {
    // The bridge declares what the API's own package implements, so the two count as one.
    slices()
        .matching("io.(**)")
        .should()
        .beFreeOfCycles()
        .ignoreDependency(resideInAPackage(BRIDGE), resideInAPackage("io.nm4j"))
        .check(CLASSES);
  }

  @Test
  void theEngineIsInLayers() {
    requireLayers("io.nm4j.core", CORE_LAYERS, "CORE_LAYERS");
  }

  @Test
  void theApiIsInLayers() {
    requireLayers("io.nm4j", API_LAYERS, "API_LAYERS");
  }

  @Test
  void modulesSeeOnlyTheirInterfaceToTheEngine() {
    Map<String, List<String>> visible = new HashMap<>();
    for (String line : VISIBLE.lines().toList()) {
      String[] sides = line.split(": ", -1);
      List.of(sides[0].split(" ", -1))
          .forEach(module -> visible.put(module, List.of(sides[1].split(" ", -1))));
    }
    forbid(
        "Add what the module needs to io.nm4j.core.spi or io.nm4j.core.driver",
        use -> {
          String from = brief(moduleOf(use.getOriginClass()));
          String to = target(use).getName().replace("io.nm4j.core.", "");
          return moduleOf(target(use)).equals("io.nm4j.core")
              && !from.equals("core")
              && visible.getOrDefault(from, List.of()).stream()
                  .noneMatch(name -> isWithin(to, name));
        });
  }

  @Test
  void noModuleReachesAnotherByReflection() {
    Set<String> reflective = Set.of("privateLookupIn", "setAccessible", "trySetAccessible");
    assertThat(
            CLASSES.stream()
                // It replaces classes of DiSNI, which has no provider interface.
                .filter(type -> !moduleOf(type).equals("io.nm4j.disni"))
                .flatMap(type -> type.getCodeUnitAccessesFromSelf().stream())
                .filter(call -> isWithin(call.getTargetOwner().getPackageName(), "java.lang"))
                .filter(call -> reflective.contains(call.getName()))
                .map(JavaCodeUnitAccess::getDescription))
        .isEmpty();
  }

  @Test
  void theEngineAndItsDriversKnowNothingOfReactor() {
    Set<String> reactive = Set.of(API, "ranks", "disni", "rsocket", "netty", "test", "cli");
    forbid(
        "Give the engine a callback, and adapt it in reactor-api",
        use ->
            !reactive.contains(brief(moduleOf(use.getOriginClass())))
                && (isWithin(target(use).getPackageName(), "reactor")
                    || isWithin(target(use).getPackageName(), "org.reactivestreams")));
  }

  @Test
  void onlyOneModuleNeedsNativeAccess() {
    Set<String> restricted =
        Stream.of(
                AddressLayout.class,
                Linker.class,
                MemorySegment.class,
                SymbolLookup.class,
                Runtime.class,
                System.class)
            .flatMap(type -> Arrays.stream(type.getDeclaredMethods()))
            .filter(
                method ->
                    Arrays.stream(method.getAnnotations())
                        .anyMatch(
                            mark -> mark.annotationType().getSimpleName().equals("Restricted")))
            .map(method -> method.getDeclaringClass().getName() + "." + method.getName())
            .collect(Collectors.toSet());
    Map<Boolean, List<String>> calls =
        CLASSES.stream()
            .flatMap(type -> type.getCodeUnitAccessesFromSelf().stream())
            .filter(
                call -> restricted.contains(call.getTargetOwner().getName() + "." + call.getName()))
            .collect(
                Collectors.partitioningBy(
                    call -> moduleOf(call.getOriginOwner()).equals("io.nm4j.ffi"),
                    Collectors.mapping(JavaCodeUnitAccess::getDescription, Collectors.toList())));
    assertThat(calls.get(true)).as("nm-native's own restricted calls").isNotEmpty();
    assertThat(calls.get(false)).as("Make these calls through io.nm4j.ffi.Native").isEmpty();
  }

  @Test
  void usersMeetNoTypeThatIsNotMeantForThem() {
    Set<String> leaks = new TreeSet<>();
    for (JavaClass type : CLASSES.stream().filter(Product::isForUsers).toList()) {
      Stream.concat(
              Surface.supertypes(type).flatMap(each -> each.getAllInvolvedRawTypes().stream()),
              Surface.members(type).map(JavaMember::getAllInvolvedRawTypes).flatMap(Set::stream))
          .filter(DependenciesTest::isInternal)
          .forEach(shown -> leaks.add(type.getName() + " shows " + shown.getName()));
    }
    assertThat(leaks).as("Keep these out of public signatures").isEmpty();
  }

  @Test
  void everyPackageIsNamedForItsJob() {
    assertThat(
            CLASSES.stream()
                .map(JavaClass::getPackageName)
                .distinct()
                .filter(name -> name.matches(".*\\.(utils?|commons?|impl)(\\..*)?")))
        .as("Name a package for what it does")
        .isEmpty();
  }

  private static void requireLayers(String module, String layers, String table) {
    Map<String, Integer> heights = new HashMap<>();
    List<String> lines = layers.lines().toList();
    for (int height = 0; height < lines.size(); height++) {
      for (String name : lines.get(height).split(" ", -1)) {
        heights.put(name, height);
      }
    }
    assertThat(
            CLASSES.stream()
                .filter(type -> moduleOf(type).equals(module))
                .map(type -> brief(type.getPackageName()))
                .distinct())
        .as("Put each package in %s, on a line after all that it uses", table)
        .containsExactlyInAnyOrderElementsOf(heights.keySet());
    forbid(
        "Give the lower package an interface to call, or move the code; or else reorder " + table,
        use -> {
          String from = brief(use.getOriginClass().getPackageName());
          String to = brief(target(use).getPackageName());
          return heights.containsKey(from)
              && heights.containsKey(to)
              && !from.equals(to)
              && heights.get(to) >= heights.get(from);
        });
  }

  private static void forbid(String remedy, Predicate<Dependency> forbidden) {
    assertThat(DEPENDENCIES.stream().filter(forbidden).map(Dependency::getDescription))
        .as(remedy)
        .isEmpty();
  }

  private static boolean isInternal(JavaClass type) {
    return isWithin(type.getPackageName(), "org.agrona")
        || isWithin(type.getPackageName(), "org.jctools")
        || (!moduleOf(type).isEmpty() && !Product.isForUsers(type));
  }

  private static JavaClass target(Dependency use) {
    return use.getTargetClass().getBaseComponentType();
  }

  private static String brief(String name) {
    return name.equals("io.nm4j") || name.equals(BRIDGE) ? API : name.replace("io.nm4j.", "");
  }
}
