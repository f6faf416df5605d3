package io.nm4j.disni.install;

/** The entry point of {@code -javaagent:nm-disni-agent.jar}. */
public final class Agent {
  private Agent() {}

  public static void premain(String arguments) {
    // The flag often comes from JAVA_TOOL_OPTIONS, which reaches JVMs that have no use for it.
    if (ClassLoader.getSystemResource("com/ibm/disni/verbs/RdmaProvider.class") == null) {
      System.getLogger("io.nm4j.disni")
          .log(
              System.Logger.Level.WARNING,
              "nm-disni-agent.jar does nothing, as DiSNI is not on the class path; a program that"
                  + " loads DiSNI by other means must call io.nm4j.disni.Disni.install()");
    } else {
      Installation.install();
    }
  }
}
