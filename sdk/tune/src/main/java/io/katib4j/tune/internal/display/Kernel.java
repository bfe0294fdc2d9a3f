package io.katib4j.tune.internal.display;

import io.katib4j.KatibException;
import io.katib4j.internal.Log;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The JJava kernel that this code runs in. Its classes are reached by reflection. */
public final class Kernel {
  private static final String PACKAGE = "org.dflib.jjava.jupyter.kernel.";

  private Kernel() {}

  /**
   * Has the kernel show values of a type as the page that {@code page} returns. A frame keeps the
   * page's style and script apart from the notebook's. Jupyter takes the frame out of a notebook
   * that is not trusted, and shows the text in it. Does nothing outside a notebook.
   */
  public static <T> void showAsPage(Class<T> type, Function<T, String> page) {
    showAs(
        type,
        value ->
            new Markup()
                .open(
                    "iframe",
                    "title",
                    "Katib4j report",
                    "sandbox",
                    "allow-scripts",
                    "style",
                    "width:100%;height:820px;border:0",
                    "srcdoc",
                    page.apply(value))
                .add("p", "The report's charts show once this notebook is trusted, or run again.")
                .add("pre", String.valueOf(value), "style", "white-space:pre;overflow:auto")
                .finish());
  }

  /** Returns whether there is a kernel, and it now shows values of the type as this HTML. */
  static <T> boolean showAs(Class<T> type, Function<T, String> html) {
    try {
      Class<?> function = type("display.RenderFunction");
      Object renderer =
          call(type("BaseKernel").getMethod("notebookKernel").invoke(null), "getRenderer");
      Object registration =
          renderer.getClass().getMethod("createRegistration", Class.class).invoke(renderer, type);
      registration
          .getClass()
          .getMethod("preferring", String[].class)
          .invoke(registration, (Object) new String[] {"text/html"});
      InvocationHandler render =
          (proxy, method, arguments) -> {
            if (!method.getName().equals("render")) {
              return method.invoke(html, arguments);
            }
            Object data = call(arguments[1], "getOutputContainer");
            return data.getClass()
                .getMethod("putHTML", String.class)
                .invoke(data, html.apply(type.cast(arguments[0])));
          };
      registration
          .getClass()
          .getMethod("register", function)
          .invoke(
              registration,
              Proxy.newProxyInstance(function.getClassLoader(), new Class<?>[] {function}, render));
      return true;
    } catch (ClassNotFoundException e) {
      return false;
    } catch (ReflectiveOperationException e) {
      Log.warn(
          "This version of JJava will show progress and results as plain text: "
              + e
              + ". Use JJava 1.0a8, or save a report with result.save(path).");
      return false;
    }
  }

  /**
   * Shows a value under the running cell, in place of {@code id} unless that is null. Returns its
   * id.
   */
  static String display(@Nullable String id, Object value) {
    try {
      Class<?> statics = type("BaseNotebookStatics");
      if (id == null) {
        return (String) statics.getMethod("display", Object.class).invoke(null, value);
      }
      statics.getMethod("updateDisplay", String.class, Object.class).invoke(null, id, value);
      return id;
    } catch (ReflectiveOperationException e) {
      throw new KatibException(
          "Cannot show progress in this kernel: "
              + e
              + ". The experiment runs on: use quiet().await().",
          e);
    }
  }

  private static Class<?> type(String name) throws ClassNotFoundException {
    return Class.forName(PACKAGE + name);
  }

  private static Object call(Object target, String method) throws ReflectiveOperationException {
    return target.getClass().getMethod(method).invoke(target);
  }
}
