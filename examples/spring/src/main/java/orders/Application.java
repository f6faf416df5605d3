package orders;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;

/** One jar for both processes: run it with the profile {@code server}, and then {@code client}. */
@SpringBootApplication
public class Application {
  public static void main(String[] arguments) {
    ConfigurableApplicationContext context = SpringApplication.run(Application.class, arguments);
    if (!context.getEnvironment().matchesProfiles("server")) {
      context.close();
    }
  }
}
