package io.katib4j.tune.internal.manifest;

import io.katib4j.internal.Names;
import io.katib4j.tune.internal.search.Algorithms;
import io.katib4j.tune.internal.search.StockService;
import io.katib4j.tune.internal.search.StudyCheck;
import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.KatibRules;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** The rules of an Experiment's parameters and algorithm. */
final class SearchRules {
  private SearchRules() {}

  static void check(Value root, int parallelTrials, Problems problems) {
    Value spec = root.get("spec");
    boolean stock = StockRules.apply(root);
    Value parameters = spec.get("parameters");
    Value nas = spec.get("nasConfig");
    if (parameters.items().isEmpty() && !nas.exists()) {
      problems.error(parameters, "has nothing to search. Add a parameter, or a nasConfig.");
    } else if (!parameters.items().isEmpty() && nas.exists()) {
      problems.error(nas, "cannot stand beside parameters. Remove one of them.");
    }
    String algorithm = spec.get("algorithm").get("algorithmName").text();
    Set<String> names = new LinkedHashSet<>();
    List<Dimension> dimensions = new ArrayList<>();
    for (Value parameter : parameters.items()) {
      Value name = parameter.get("name");
      if (problems.require(name, "Name the parameter.")) {
        problems.errors(name, KatibRules.uniqueParameter(name.text(), names));
      }
      if (isReadable(parameter, problems)) {
        Dimension dimension = Dimension.fromKatib(parameter.json());
        Value space = parameter.get("feasibleSpace");
        problems.errors(space, KatibRules.dimension(dimension));
        problems.errors(space, Algorithms.searchable(algorithm, dimension));
        dimensions.add(dimension);
        if (KatibRules.dimension(dimension).isEmpty()) {
          StudyCheck.warnings(dimension)
              .forEach(sentence -> problems.add(space.line(), false, sentence));
        }
        if (stock
            && dimension.log()
            && Algorithms.stockService(algorithm) == StockService.GOPTUNA) {
          problems.warning(
              space.get("distribution"),
              "is ignored by "
                  + algorithm
                  + ", which draws uniformly. Search the exponent, or use tpe.");
        }
      }
    }
    if (!dimensions.isEmpty() && dimensions.size() == parameters.items().size()) {
      Value max = spec.get("maxTrialCount");
      if (stock && algorithm.equals("grid")) {
        StockRules.grid(max, dimensions, problems);
      } else {
        problems.errors(
            algorithm.equals("grid") ? max : spec.get("algorithm").get("algorithmName"),
            Algorithms.space(algorithm, dimensions, max.whole()));
      }
    }
    if (problems.require(spec.get("algorithm"), "Add it, with an algorithmName such as tpe.")) {
      serviceName(spec.get("algorithm"), Algorithms.STOCK, problems);
      AlgorithmSpec settings = settings(spec.get("algorithm"), problems);
      problems.errors(spec.get("algorithm"), Algorithms.required(settings, names));
      if (stock) {
        StockRules.refusals(root, settings, dimensions, parallelTrials, problems);
      }
    }
  }

  /** A cluster may have algorithms of its own, so only a slip of a stock name is an error. */
  static void serviceName(Value service, List<String> stock, Problems problems) {
    Value value = service.get("algorithmName");
    String name = value.text();
    if (problems.require(value, "Set it to one of " + stock + ".") && !stock.contains(name)) {
      String nearest = Names.nearest(name, stock);
      if (nearest != null && !name.contains(nearest)) {
        problems.oneOf(value, stock.toArray(String[]::new));
      } else {
        problems.warning(
            value,
            "is "
                + Names.quote(name)
                + ", which Katib refuses unless the cluster's katib-config lists it. A stock"
                + " install has "
                + stock
                + ".");
      }
    }
  }

  private static AlgorithmSpec settings(Value algorithm, Problems problems) {
    String name = algorithm.get("algorithmName").text();
    Map<String, String> settings = new HashMap<>();
    for (Value setting : algorithm.get("algorithmSettings").items()) {
      Value key = setting.get("name");
      Value value = setting.get("value");
      if (key.text().startsWith("katib4j-")) {
        // It is for our own service.
        continue;
      }
      settings.put(key.text(), value.text());
      Algorithms.settingName(name, key.text())
          .forEach(
              sentence ->
                  problems.add(
                      key.line(),
                      !Algorithms.stockService(name).ignoresUnknownSettings(),
                      sentence));
      problems.errors(value, Algorithms.settingValue(name, key.text(), value.text()));
    }
    return new AlgorithmSpec(name, settings);
  }

  /** Returns whether a parameter's space fits its type, so that the shared rules can judge it. */
  private static boolean isReadable(Value parameter, Problems problems) {
    String type = parameter.get("parameterType").text();
    Value space = parameter.get("feasibleSpace");
    problems.requireOneOf(
        parameter.get("parameterType"), "int", "double", "discrete", "categorical");
    if (!space.get("distribution").text().equals("unknown")) {
      problems.oneOf(space.get("distribution"), "uniform", "logUniform", "normal", "logNormal");
    }
    List<Value> bounds =
        Stream.of("min", "max", "step").map(space::get).filter(each -> !each.isBlank()).toList();
    if (type.equals("discrete") || type.equals("categorical")) {
      bounds.forEach(
          bound ->
              problems.error(
                  bound,
                  "does not go with the type "
                      + type
                      + ", which takes a list. Remove it, or use int or double."));
      return bounds.isEmpty();
    }
    if (!type.equals("int") && !type.equals("double")) {
      return false;
    }
    if (!space.get("list").items().isEmpty()) {
      problems.error(
          space.get("list"),
          "does not go with the type "
              + type
              + ", which takes min and max. For a list of numbers, use the type discrete.");
      return false;
    }
    boolean readable = true;
    for (String end : List.of("min", "max")) {
      readable &= problems.require(space.get(end), "The type " + type + " takes min and max.");
    }
    for (Value bound : bounds) {
      if (!(type.equals("int")
          ? bound.text().matches("[-+]?\\d{1,18}")
          : Scalars.isDecimal(bound.text()))) {
        problems.error(
            bound,
            "is "
                + Names.quote(bound.text())
                + ", which Katib cannot read as the type "
                + type
                + ". Write a number such as "
                + (type.equals("int") ? "\"10\"." : "\"0.5\"."));
        readable = false;
      }
    }
    return readable;
  }
}
