import java.nio.file.Path;
import java.time.LocalDate;
import org.mobilitydata.gtfsvalidator.runner.ApplicationType;
import org.mobilitydata.gtfsvalidator.runner.ValidationRunner;
import org.mobilitydata.gtfsvalidator.runner.ValidationRunnerConfig;
import org.mobilitydata.gtfsvalidator.util.VersionResolver;

/** Takes a feed, a date and a folder for the report, any number of times. It does not look for updates. */
class Validate {
  public static void main(String[] words) {
    for (int at = 0; at < words.length; at += 3) {
      new ValidationRunner(new VersionResolver(ApplicationType.CLI))
          .run(
              ValidationRunnerConfig.builder()
                  .setGtfsSource(Path.of(words[at]).toUri())
                  .setDateForValidation(LocalDate.parse(words[at + 1]))
                  .setOutputDirectory(Path.of(words[at + 2]))
                  .setNumThreads(Runtime.getRuntime().availableProcessors())
                  .setSkipValidatorUpdate(true)
                  .build());
    }
    System.exit(0);
  }
}
