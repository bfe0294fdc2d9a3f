package io.katib4j.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RankTest {
  @ParameterizedTest
  @CsvSource({
    "RANK=2 WORLD_SIZE=3 PET_NODE_RANK=1, 2",
    "RANK=0 WORLD_SIZE=3, 0",
    "RANK=16,",
    "RANK=16 JOB_COMPLETION_INDEX=0, 0",
    "RANK=high WORLD_SIZE=2,",
    "OMPI_COMM_WORLD_RANK=3 JOB_COMPLETION_INDEX=0, 3",
    "PMI_RANK=1, 1",
    "PMIX_RANK=4, 4",
    "PET_NODE_RANK=1, 1",
    "JOB_COMPLETION_INDEX=5, 5",
    "TF_CONFIG={},",
    "HOME=/,"
  })
  void launchersGiveTheRank(String variables, Integer expected) {
    Map<String, String> environment = new HashMap<>();
    for (String each : variables.split(" ", -1)) {
      environment.put(each.split("=", -1)[0], each.split("=", -1)[1]);
    }

    Rank rank = Rank.of(null, environment);

    assertThat(rank == null ? null : (Integer) rank.number).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({
    "chief, chief, 0, 0",
    "chief, worker, 0, 1",
    "master, worker, 1, 2",
    "ps, worker, 0, 0",
    "ps, ps, 0, 2",
    "chief, evaluator, 0, 3"
  })
  void aTfJobsFirstIsItsChiefOrElseItsFirstWorker(String other, String role, int index, int rank) {
    String config =
        String.format(
            Locale.ROOT,
            "{'cluster': {'worker': ['[::1]:1', 'b:1'], '%s':['c:1']}, 'task':{'index': %d,"
                + " 'type':'%s'}}",
            other,
            index,
            role);

    assertThat(Rank.of(null, Map.of("TF_CONFIG", config.replace('\'', '"'))).number)
        .isEqualTo(rank);
  }

  @Test
  void theSettingComesFirstAndIsChecked() {
    assertThat(Rank.of("0", Map.of("PMI_RANK", "1")).number).isZero();
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Rank.of("-1", Map.of()))
        .withMessageContaining("KATIB4J_RANK is \"-1\"");
  }
}
