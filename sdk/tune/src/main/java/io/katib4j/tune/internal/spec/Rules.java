package io.katib4j.tune.internal.spec;

import static java.util.Objects.requireNonNull;

import com.ezylang.evalex.BaseException;
import com.ezylang.evalex.Expression;
import com.ezylang.evalex.config.ExpressionConfiguration;
import com.ezylang.evalex.config.MapBasedFunctionDictionary;
import com.ezylang.evalex.config.MapBasedOperatorDictionary;
import com.ezylang.evalex.data.DataAccessorIfc;
import com.ezylang.evalex.data.EvaluationValue;
import com.ezylang.evalex.parser.ASTNode;
import com.ezylang.evalex.parser.Token;
import io.katib4j.internal.Names;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Conditions between parameters, such as {@code hidden % heads == 0}. EvalEx parses and evaluates
 * them, with only operators whose cost is bounded. Not safe for use from several threads.
 */
public final class Rules {
  private static final int MAX_RULES = 50;
  private static final int MAX_LENGTH = 500;
  private static final int MAX_EXPONENT = 400;
  private static final Pattern NUMBER = Pattern.compile("-?\\d+(\\.\\d+)?([eE][-+]?\\d{1,3})?");
  private static final List<String> ARITHMETIC = List.of("+", "-", "*", "/", "%");
  private static final List<String> ORDER = List.of("<", "<=", ">", ">=");
  private static final List<String> EQUALITY = List.of("==", "!=");
  private static final List<String> LOGIC = List.of("&&", "||", "!");
  private static final ExpressionConfiguration LANGUAGE = language();

  /** The parameters and constants, by their names in a rule. */
  private final Map<String, String> names = new LinkedHashMap<>();

  /** The values that each can have; for a range, one of them. */
  private final Map<String, List<String>> samples = new HashMap<>();

  private final Map<String, String> constants;
  private final List<Rule> rules = new ArrayList<>();
  private final List<String> problems = new ArrayList<>();

  private enum Type {
    NUMBER("a number"),
    TRUTH("true or false"),
    TEXT("text");

    private final String words;

    Type(String words) {
      this.words = words;
    }
  }

  private record Rule(Expression expression, Set<String> variables) {}

  public Rules(Study study) {
    this.constants = study.constants();
    study
        .dimensions()
        .forEach(each -> samples.put(each.name(), each.isChoice() ? each.choices() : List.of("0")));
    constants.forEach((name, value) -> samples.put(name, List.of(value)));
    Set<String> ambiguous = new HashSet<>();
    for (String name : new TreeSet<>(samples.keySet())) {
      String written = name.replaceAll("[^\\p{L}\\p{Nd}_]", "_");
      if (names.put(written, name) != null) {
        ambiguous.add(written);
      }
    }
    names.keySet().removeAll(ambiguous);
    List<String> texts = study.protocol().rules();
    if (texts.size() > MAX_RULES) {
      problems.add("There are " + texts.size() + " rules. Keep to " + MAX_RULES + ".");
    } else {
      texts.forEach(this::parse);
    }
  }

  /** Returns what is wrong with their text, each with its place. */
  public List<String> problems() {
    return problems;
  }

  /**
   * Returns the first rule that values break, or null. A comparison that names a parameter with no
   * value lapses, and breaks nothing. A rule is broken if it divides by zero.
   */
  public @Nullable String brokenBy(Map<String, String> values) {
    return rules.stream()
        .filter(rule -> !holds(rule, values))
        .map(rule -> rule.expression.getExpressionString())
        .findFirst()
        .orElse(null);
  }

  private boolean holds(Rule rule, Map<String, String> values) {
    Set<String> inactive = new HashSet<>();
    for (String variable : rule.variables) {
      String name = names.get(variable);
      String text = values.getOrDefault(name, constants.get(name));
      if (text == null) {
        inactive.add(variable);
      } else {
        rule.expression.getDataAccessor().setData(variable, valueOf(text));
      }
    }
    try {
      EvaluationValue value =
          evaluate(rule.expression, rule.expression.getAbstractSyntaxTree(), inactive);
      return value == null || value.getBooleanValue();
    } catch (BaseException | ArithmeticException e) {
      return false;
    }
  }

  /** Kleene's logic: returns null for a value that would depend on an inactive parameter. */
  private static @Nullable EvaluationValue evaluate(
      Expression expression, ASTNode node, Set<String> inactive) throws BaseException {
    if (inactive.isEmpty() || !mentions(node, inactive)) {
      return expression.evaluateSubtree(node);
    }
    Token token = node.getToken();
    String word = token.getValue();
    if (!LOGIC.contains(word) && !EQUALITY.contains(word)) {
      return null;
    }
    List<EvaluationValue> known = new ArrayList<>();
    for (ASTNode operand : node.getParameters()) {
      EvaluationValue value = evaluate(expression, operand, inactive);
      if (value != null) {
        if ((word.equals("&&") && !value.getBooleanValue())
            || (word.equals("||") && value.getBooleanValue())) {
          return value;
        }
        known.add(value);
      }
    }
    if (known.size() < node.getParameters().size()) {
      return null;
    }
    return word.equals("&&") || word.equals("||")
        ? known.get(0)
        : token
            .getOperatorDefinition()
            .evaluate(expression, token, known.toArray(EvaluationValue[]::new));
  }

  private static boolean mentions(ASTNode node, Set<String> variables) {
    Token token = node.getToken();
    return token.getType() == Token.TokenType.VARIABLE_OR_CONSTANT
        ? variables.contains(token.getValue())
        : node.getParameters().stream().anyMatch(each -> mentions(each, variables));
  }

  private void parse(String text) {
    String subject = "The rule " + Names.quote(text, 200);
    if (text.length() > MAX_LENGTH) {
      problems.add(subject + " has more than " + MAX_LENGTH + " characters. Split it.");
      return;
    }
    try {
      Expression expression = new Expression(text, LANGUAGE);
      Set<String> variables = new HashSet<>();
      require(Type.TRUTH, expression.getAbstractSyntaxTree(), variables);
      rules.add(new Rule(expression, variables));
    } catch (BaseException e) {
      problems.add(
          subject
              + " has a fault at character "
              + Math.max(1, Math.min(text.length(), e.getStartPosition()))
              + ": "
              + String.valueOf(e.getMessage()).replaceFirst("[^.?]$", "$0."));
    }
  }

  /** EvalEx would convert anything to anything, and so hide a typo. */
  private Set<Type> check(ASTNode node, Set<String> variables) throws BaseException {
    Token token = node.getToken();
    String word = token.getValue();
    List<ASTNode> operands = node.getParameters();
    if (operands.isEmpty()) {
      return leaf(token, variables);
    }
    if (!EQUALITY.contains(word)) {
      for (ASTNode operand : operands) {
        require(LOGIC.contains(word) ? Type.TRUTH : Type.NUMBER, operand, variables);
      }
      return Set.of(LOGIC.contains(word) || ORDER.contains(word) ? Type.TRUTH : Type.NUMBER);
    }
    if (Collections.disjoint(
        check(operands.get(0), variables), check(operands.get(1), variables))) {
      throw fault(token, "The two sides of " + word + " are of different types.");
    }
    return Set.of(Type.TRUTH);
  }

  private Set<Type> leaf(Token token, Set<String> variables) throws BaseException {
    String word = token.getValue();
    if (token.getType() == Token.TokenType.NUMBER_LITERAL) {
      if (typeOf(word.replaceFirst("^\\.", "0.")) != Type.NUMBER
          || Math.abs(new BigDecimal(word).scale()) > MAX_EXPONENT) {
        throw fault(token, word + " is no number that a parameter could have.");
      }
      return Set.of(Type.NUMBER);
    }
    if (token.getType() == Token.TokenType.STRING_LITERAL) {
      List<String> known = samples.values().stream().flatMap(List::stream).toList();
      if (typeOf(word) != Type.TEXT) {
        throw fault(token, "Write " + word + " without quotes.");
      } else if (!known.contains(word)) {
        throw fault(
            token,
            "No parameter has the value "
                + Names.quote(word)
                + "."
                + Names.suggestion(word, known));
      }
      return Set.of(Type.TEXT);
    }
    if (typeOf(word.toLowerCase(Locale.ROOT)) == Type.TRUTH) {
      return Set.of(Type.TRUTH);
    }
    String name = names.get(word);
    if (name == null) {
      throw fault(
          token,
          Names.quote(word)
              + " is none of "
              + names.keySet()
              + "."
              + Names.suggestion(word, names.keySet()));
    }
    variables.add(word);
    Set<Type> types = EnumSet.noneOf(Type.class);
    requireNonNull(samples.get(name)).forEach(value -> types.add(typeOf(value)));
    return types;
  }

  private void require(Type type, ASTNode node, Set<String> variables) throws BaseException {
    Set<Type> found = check(node, variables);
    if (!found.contains(type)) {
      throw fault(
          node.getToken(),
          Names.quote(node.getToken().getValue())
              + " gives "
              + found.iterator().next().words
              + ", where "
              + type.words
              + " is needed.");
    }
  }

  private static BaseException fault(Token at, String message) {
    return new BaseException(at.getStartPosition(), at.getStartPosition(), at.getValue(), message);
  }

  private static Type typeOf(String text) {
    return text.equals("true") || text.equals("false")
        ? Type.TRUTH
        : NUMBER.matcher(text).matches() ? Type.NUMBER : Type.TEXT;
  }

  private static EvaluationValue valueOf(String text) {
    return switch (typeOf(text)) {
      case NUMBER -> EvaluationValue.numberValue(new BigDecimal(text));
      case TRUTH -> EvaluationValue.booleanValue(Boolean.parseBoolean(text));
      case TEXT -> EvaluationValue.stringValue(text);
    };
  }

  private static ExpressionConfiguration language() {
    ExpressionConfiguration full = ExpressionConfiguration.defaultConfiguration();
    MapBasedOperatorDictionary operators = new MapBasedOperatorDictionary();
    for (String word :
        Stream.of(ARITHMETIC, ORDER, EQUALITY, LOGIC).flatMap(List::stream).toList()) {
      Stream.of(
              full.getOperatorDictionary().getPrefixOperator(word),
              full.getOperatorDictionary().getInfixOperator(word))
          .filter(Objects::nonNull)
          .forEach(operator -> operators.addOperator(word, operator));
    }
    MapBasedFunctionDictionary functions = new MapBasedFunctionDictionary();
    Stream.of("abs", "min", "max")
        .forEach(
            name -> functions.addFunction(name, full.getFunctionDictionary().getFunction(name)));
    return ExpressionConfiguration.builder()
        .operatorDictionary(operators)
        .functionDictionary(functions)
        .defaultConstants(Map.of("true", valueOf("true"), "false", valueOf("false")))
        .dataAccessorSupplier(Variables::new)
        .arraysAllowed(false)
        .structuresAllowed(false)
        .implicitMultiplicationAllowed(false)
        .singleQuoteStringLiteralsAllowed(true)
        .build();
  }

  /** EvalEx's own would take {@code C} for {@code c}. */
  private static final class Variables implements DataAccessorIfc {
    private final Map<String, EvaluationValue> values = new HashMap<>();

    @Override
    public @Nullable EvaluationValue getData(String variable) {
      return values.get(variable);
    }

    @Override
    public void setData(String variable, EvaluationValue value) {
      values.put(variable, value);
    }
  }
}
