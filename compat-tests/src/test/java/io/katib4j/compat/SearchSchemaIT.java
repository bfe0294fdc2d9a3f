package io.katib4j.compat;

import static org.assertj.core.api.Assertions.assertThat;

import com.networknt.schema.InputFormat;
import com.networknt.schema.JsonSchemaFactory;
import com.networknt.schema.SpecVersion;
import com.networknt.schema.ValidationMessage;
import io.katib4j.compat.support.Checkout;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The shipped schema of search files, as an editor's validator applies it. */
class SearchSchemaIT {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "examples/search.yaml",
        "sdk/tune/src/test/resources/every-key.yaml",
        "docs/search-file.md",
        "README.md"
      })
  void realFilesAreValid(String file) throws IOException {
    String yaml =
        Files.readString(Checkout.ROOT.resolve(file))
            .replaceFirst("(?s).*?```yaml\n(.*?)```.*", "$1");

    assertThat(yaml).contains("parameters:");
    assertThat(faults(yaml)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "maxTrails: 3",
        "maxTrials: 2.5",
        "timeBudget: soon",
        "command: python3 train.py",
        "earlyStopping: medain",
        "parameters: {x: {uniform: [1]}}",
        "parameters: {x: {normal: [0, 1]}}",
        "env: {A: {from: B}}"
      })
  void mistakesAreNot(String yaml) throws IOException {
    assertThat(faults(yaml)).isNotEmpty();
  }

  private static Set<ValidationMessage> faults(String yaml) throws IOException {
    return JsonSchemaFactory.getInstance(SpecVersion.VersionFlag.V7)
        .getSchema(Files.readString(Checkout.ROOT.resolve("docs/search.schema.json")))
        .validate(yaml, InputFormat.YAML);
  }
}
