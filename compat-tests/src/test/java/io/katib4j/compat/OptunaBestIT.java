package io.katib4j.compat;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.Optimizer;
import io.katib4j.tune.Search;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TuneSpec;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.TreeMap;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** From the tables of random studies, our best is the one that Optuna itself names. */
@Tag("rig")
class OptunaBestIT {
  /** Prints a line for each study: its file, its directions, its best trials and parameters. */
  private static final String STUDIES =
      """
      import math, random, warnings, numpy, optuna
      warnings.simplefilter("ignore")
      optuna.logging.set_verbosity(optuna.logging.ERROR)
      for seed in range(150):
          luck = random.Random(seed)
          directions = [luck.choice(["minimize", "maximize"]) for _ in range(luck.choice([1, 1, 2, 3]))]
          pruned, infinite = luck.choice([0, 0.3, 0.9]), luck.choice([0, 0, 0.15])
          digits, limits = luck.choice([0, 17]), luck.choice([None, "named", list, tuple, numpy.array])
          study = optuna.create_study(directions=directions, sampler=optuna.samplers.RandomSampler(seed))
          if luck.random() < 0.3:
              study.set_metric_names(["m%d" % i for i in range(len(directions))])
          def draw():
              if luck.random() < infinite:
                  return luck.choice([math.inf, -math.inf])
              return round(luck.gauss(0, 1), digits)
          def objective(trial):
              trial.suggest_int("id", 0, 10**6)
              trial.suggest_categorical("layers", ["64,128", "32", "a b"])
              trial.suggest_categorical("depth", [None, 4, 12])
              if trial.suggest_categorical("weighted", [True, False]):
                  trial.suggest_categorical("weights", [None, "balanced"])
              trial.set_user_attr("m0", luck.random())
              trial.set_user_attr("note", luck.choice(["1,234", "a, b", True]))
              bounds = [numpy.float64(draw() - 0.5), draw() - 0.5]
              if limits == "named":
                  for name, bound in zip("ab", bounds):
                      trial.set_constraint(name, bound)
              elif limits and luck.random() < 0.9:
                  # As the samplers that take a constraints_func store them.
                  trial.storage.set_trial_system_attr(trial._trial_id, "constraints", limits(bounds))
              if luck.random() < pruned:
                  if len(directions) == 1 and luck.random() < 0.8:
                      trial.report(3 * draw(), 1)
                  raise optuna.TrialPruned()
              return [math.nan if luck.random() < 0.05 else draw() for _ in directions]
          study.optimize(objective, n_trials=luck.randint(3, 12))
          if luck.random() < 0.3:
              study.ask()
          study.trials_dataframe().to_csv("%d.csv" % seed, index=seed % 2 == 0)
          try:
              best = [study.best_trial] if len(directions) == 1 else study.best_trials
          except ValueError:
              best = []
          # A trial whose every value is the worst infinity has failed, for Katib4j.
          worst = [math.inf if each == "minimize" else -math.inf for each in directions]
          best = [trial for trial in best if trial.values != worst]
          print("%d.csv" % seed, " ".join(directions), ["optuna-%d" % t.number for t in best],
                [", ".join("%s=%s" % (k, str(v).lower() if k == "weighted" else v)
                           for k, v in sorted(t.params.items())) for t in best], sep="|")
      """;

  @TempDir Path folder;

  @Test
  void theBestAndTheFrontAreOptunas() throws Exception {
    List<String> studies =
        Command.of(Checkout.tool("python/bin/python"), "-c", STUDIES)
            .in(folder)
            .succeed()
            .out()
            .lines()
            .toList();

    assertThat(studies).hasSize(150).anyMatch(line -> line.endsWith("[]"));
    for (String study : studies) {
      String[] fields = study.replace("'", "").split("\\|", -1);
      Path file = folder.resolve(fields[0]);
      List<String> directions = List.of(fields[1].split(" "));
      TuneSpec spec = spec(directions);
      ExperimentResult read = ExperimentResult.load(file, spec);
      for (String again : List.of(Files.readString(file), read.toJson(), read.toCsv())) {
        ExperimentResult result =
            ExperimentResult.load(Files.writeString(folder.resolve("again"), again), spec);
        List<TrialResult> best =
            directions.size() > 1 || result.ranking().isEmpty()
                ? result.paretoFront().stream()
                    .sorted((one, other) -> one.number() - other.number())
                    .toList()
                : List.of(result.best());
        assertThat(best.stream().map(TrialResult::name).toList()).as(again).hasToString(fields[2]);
        assertThat(
                best.stream()
                    .map(each -> new TreeMap<>(each.parameters()))
                    .toList()
                    .toString()
                    .replaceAll("[{}]", ""))
            .as(again)
            .isEqualTo(fields[3]);
      }
      if (!read.ranking().isEmpty()) {
        assertThat(Optimizer.create(spec.toBuilder().startFrom(file).build()).ask().parameters())
            .as(study)
            .isEqualTo(read.best().parameters());
      }
    }
  }

  private static TuneSpec spec(List<String> directions) {
    TuneSpec.Builder spec =
        TuneSpec.builder("next")
            .parameter("id", Search.integer(0, 1_000_000))
            .parameter("layers", Search.choice("64,128", "32", "a b"))
            .parameter("depth", Search.choice("None", 4, 12))
            .parameter("weighted", Search.choice(true, false))
            .parameter("weights", Search.choice("None", "balanced").when("weighted", true));
    for (int i = 0; i < directions.size(); i++) {
      if (directions.get(i).equals("maximize")) {
        spec.maximize("m" + i);
      } else {
        spec.minimize("m" + i);
      }
    }
    return spec.build();
  }
}
