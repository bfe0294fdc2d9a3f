package io.katib4j.tune.internal.display;

import com.google.common.html.HtmlEscapers;
import java.util.ArrayDeque;
import java.util.Deque;

/** Writes HTML and SVG. Tags are literals of ours; all text and attribute values are escaped. */
public final class Markup {
  private final StringBuilder out = new StringBuilder();
  private final Deque<String> open = new ArrayDeque<>();

  /** Opens an element. The attributes are names and values in turn. */
  public Markup open(String tag, Object... attributes) {
    out.append('<').append(tag);
    for (int i = 0; i < attributes.length; i += 2) {
      out.append(' ')
          .append(attributes[i])
          .append("=\"")
          .append(escape(attributes[i + 1].toString()))
          .append('"');
    }
    out.append('>');
    open.push(tag);
    return this;
  }

  public Markup close() {
    out.append("</").append(open.pop()).append('>');
    return this;
  }

  /** Adds an element that holds only text. */
  public Markup add(String tag, String text, Object... attributes) {
    return open(tag, attributes).text(text).close();
  }

  public Markup text(String text) {
    out.append(escape(text));
    return this;
  }

  /** Returns the markup, with every open element closed. */
  public String finish() {
    while (!open.isEmpty()) {
      close();
    }
    return out.toString();
  }

  public static String escape(String text) {
    return HtmlEscapers.htmlEscaper().escape(text);
  }
}
