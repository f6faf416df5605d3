package io.nm4j.cli.doctor;

import io.nm4j.cli.doctor.Finding.Severity;
import io.nm4j.cli.report.Amounts;
import io.nm4j.cli.report.OutputFields;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.List;

/** Checks the JDK, its flags, and the cores and heap that it may use. */
final class JvmCheck {
  private JvmCheck() {}

  static void run(DoctorReport report, List<String> arguments) {
    // System properties and agent options may contain secrets, so they are not shown.
    List<String> flags =
        arguments.stream()
            .filter(flag -> !flag.startsWith("-D"))
            .map(flag -> flag.replaceFirst("^(-(javaagent|agentlib|agentpath):[^=]*)=.*", "$1"))
            .toList();
    String system =
        "%s %s on %s"
            .formatted(
                System.getProperty("os.name"),
                System.getProperty("os.version"),
                System.getProperty("os.arch"));
    int cores = Runtime.getRuntime().availableProcessors();
    long heap = Runtime.getRuntime().maxMemory();
    List<String> collectors =
        ManagementFactory.getGarbageCollectorMXBeans().stream()
            .map(GarbageCollectorMXBean::getName)
            .toList();
    report.section(
        "JVM",
        List.of(
            "Java %s (%s) in %s"
                .formatted(
                    Runtime.version(),
                    System.getProperty("java.vendor"),
                    System.getProperty("java.home")),
            "%s, %s, a heap of up to %s"
                .formatted(system, Amounts.count(cores, "core"), Amounts.size(heap)),
            "flags: " + String.join(" ", flags)));
    report.put(
        "jvm",
        new OutputFields()
            .with("version", Runtime.version().toString())
            .with("vendor", System.getProperty("java.vendor"))
            .with("home", System.getProperty("java.home"))
            .with("system", system)
            .with("cores", cores)
            .with("maxHeapBytes", heap)
            .with("collectors", collectors)
            .with("flags", flags));
    check(report, flags, cores);
  }

  static void check(DoctorReport report, List<String> flags, int cores) {
    for (String flag : flags) {
      if (flag.matches("-Xint|-XX:TieredStopAtLevel=[0-3]")) {
        report.add(
            Severity.WARNING,
            flag
                + " turns off the optimising compiler, without which every access to native memory is slow",
            "remove it, from JAVA_TOOL_OPTIONS and JDK_JAVA_OPTIONS too");
      }
    }
    if (cores == 1) {
      report.add(
          Severity.WARNING,
          "this JVM has one core, which the progress thread must share with the program",
          "allow it two, or set spin=0 so that an idle node sleeps at once");
    }
  }
}
