package io.katib4j.tune.internal.cluster.kube;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonMappingException;
import com.google.common.base.Strings;
import com.google.common.base.Throwables;
import io.fabric8.kubernetes.api.model.Config;
import io.fabric8.kubernetes.client.internal.KubeConfigUtils;
import io.katib4j.internal.Names;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;

/** Has fabric8 parse kubeconfig files, and refuses those that it would misread in silence. */
final class Kubeconfig {
  private Kubeconfig() {}

  static Config parse(Path file) {
    String problem = "it is not a kubeconfig in YAML 1.2 or JSON";
    try {
      String text = Files.readString(file, ISO_8859_1).replace("\0", "");
      if (text.lines().allMatch(line -> line.matches("\\s*(#.*|---\\s*)?"))) {
        return new Config();
      }
      if (!Pattern.compile("[\\s{,]<<\\s*:").matcher(text).find()) {
        return KubeConfigUtils.parseConfig(file.toFile());
      }
      problem = "it has a merge key, <<, which Katib4j does not follow";
    } catch (IOException e) {
      throw Logins.refused(
          "the kubeconfig " + file,
          "does not exist or cannot be read. Check its path and permissions.");
    } catch (RuntimeException e) {
      // The parsers' messages quote the file, which holds secrets.
      for (Throwable cause : Throwables.getCausalChain(e)) {
        if (cause instanceof MarkedYamlEngineException yaml && yaml.getProblemMark().isPresent()) {
          problem = "its YAML is broken at line " + (yaml.getProblemMark().get().getLine() + 1);
        } else if (cause instanceof JsonMappingException json && !json.getPath().isEmpty()) {
          String field = json.getPath().get(json.getPath().size() - 1).getFieldName();
          problem = "it has the wrong kind of value in " + field;
        }
      }
    }
    throw Logins.refused(
        "the kubeconfig " + file,
        "cannot be read: " + problem + ". Correct it, or use kubectl config view --flatten.");
  }

  /** Returns the entry that fabric8 will take. For a missing one it would take another, or none. */
  static <N, T> T entry(
      String where,
      String kind,
      String name,
      List<Config> files,
      Function<Config, List<N>> list,
      Function<N, String> nameOf,
      Function<N, T> valueOf) {
    String entry = kind + " " + Names.quote(name);
    List<String> known = new ArrayList<>();
    for (Config file : files) {
      List<N> items = requireNonNullElse(list.apply(file), List.of());
      List<String> names = items.stream().map(nameOf).map(Strings::nullToEmpty).toList();
      if (names.contains(name)) {
        T value = valueOf.apply(items.get(names.indexOf(name)));
        if (value == null || Collections.frequency(names, name) > 1) {
          throw Logins.refused(
              where, "has the " + entry + " twice or with no value. Define it once.");
        }
        return value;
      }
      known.addAll(names);
    }
    throw Logins.refused(
        where,
        "has no " + entry + ". Choose one of " + known + "." + Names.suggestion(name, known));
  }
}
