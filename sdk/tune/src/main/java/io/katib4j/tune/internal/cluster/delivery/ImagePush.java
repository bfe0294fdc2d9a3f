package io.katib4j.tune.internal.cluster.delivery;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.cloud.tools.jib.api.CacheDirectoryCreationException;
import com.google.cloud.tools.jib.api.Containerizer;
import com.google.cloud.tools.jib.api.ImageReference;
import com.google.cloud.tools.jib.api.InvalidImageReferenceException;
import com.google.cloud.tools.jib.api.Jib;
import com.google.cloud.tools.jib.api.JibContainerBuilder;
import com.google.cloud.tools.jib.api.RegistryException;
import com.google.cloud.tools.jib.api.RegistryImage;
import com.google.cloud.tools.jib.api.buildplan.AbsoluteUnixPath;
import com.google.cloud.tools.jib.api.buildplan.FileEntriesLayer;
import com.google.cloud.tools.jib.event.events.ProgressEvent;
import com.google.cloud.tools.jib.event.progress.ProgressEventHandler;
import com.google.cloud.tools.jib.frontend.CredentialRetrieverFactory;
import io.katib4j.KatibException;
import io.katib4j.internal.Log;
import io.katib4j.internal.trial.TrialPlan;
import io.katib4j.tune.internal.Notices;
import io.katib4j.tune.internal.bundle.Bundle;
import io.katib4j.tune.internal.bundle.BundleFile;
import io.katib4j.tune.internal.run.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/**
 * Pushes a bundle as an image, a layer per group of files. The same bundle gives the same digest.
 */
final class ImagePush {
  static {
    // Jib's HTTP client would log requests, credentials included, to the user's Log4j or JUL.
    // Relocation renames this property, so the user's own Commons Logging is not affected.
    System.setProperty("org.apache.commons.logging.Log", "org.apache.commons.logging.impl.NoOpLog");
  }

  private ImagePush() {}

  /** Returns the pushed image's reference, by digest. */
  static String push(Bundle bundle, Placement placement, DeliverySettings.Images images) {
    String base = images.baseFor(bundle);
    ExecutorService threads = Executors.newCachedThreadPool();
    try {
      ImageReference from = ImageReference.parse(base);
      ImageReference to = ImageReference.parse(placement.image());
      JibContainerBuilder image =
          Jib.from(withCredentials(from))
              .setPlatforms(
                  Set.of(
                      new com.google.cloud.tools.jib.api.buildplan.Platform(
                          images.architecture(), "linux")));
      for (BundleFile.Layer layer : BundleFile.Layer.values()) {
        image.addFileEntriesLayer(
            layer(bundle, layer, AbsoluteUnixPath.get(Placement.bundleFolder(false, bundle.id()))));
      }
      Notices.say(
          "Pushing "
              + Text.bytes(bundle.size())
              + " on "
              + base
              + " to "
              + images.repository()
              + ". Layers that it has are not sent.");
      Containerizer target =
          Containerizer.to(withCredentials(to))
              .setToolName("katib4j")
              .setExecutorService(threads)
              .setApplicationLayersCache(bundle.staging().resolve("layers"))
              .setAllowInsecureRegistries(images.insecure() || (isLoopback(to) && isLoopback(from)))
              .addEventHandler(ProgressEvent.class, new ProgressEventHandler(progress()));
      String pushed = images.repository() + "@" + image.containerize(target).getDigest();
      Notices.say("Pushed " + pushed + ".");
      return pushed;
    } catch (InvalidImageReferenceException e) {
      throw new IllegalArgumentException(
          e.getMessage() + ". Give imageRepository as REGISTRY/NAME, with no tag.", e);
    } catch (IOException
        | RegistryException
        | CacheDirectoryCreationException
        | ExecutionException e) {
      throw new KatibException(
          "Cannot build on "
              + base
              + " and push to "
              + images.repository()
              + ": "
              + requireNonNullElse(e instanceof ExecutionException ? e.getCause() : null, e)
                  .getMessage()
              + ". Check both names, and log in with docker login or a credential helper.",
          e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new KatibException("Pushing to " + images.repository() + " was interrupted.", e);
    } finally {
      threads.shutdownNow();
    }
  }

  private static FileEntriesLayer layer(
      Bundle bundle, BundleFile.Layer group, AbsoluteUnixPath root) throws IOException {
    FileEntriesLayer.Builder layer =
        FileEntriesLayer.builder().setName(group.name().toLowerCase(Locale.ROOT));
    Path emptyFolder = Files.createDirectories(bundle.staging().resolve("empty-folder"));
    bundle.folders().stream()
        .filter(folder -> group == BundleFile.Layer.DATA && folder.startsWith(TrialPlan.DATA))
        .forEach(folder -> layer.addEntry(emptyFolder, root.resolve(folder)));
    bundle.files().stream()
        .filter(file -> file.layer() == group)
        .forEach(file -> layer.addEntry(file.source(), root.resolve(file.path())));
    return layer.build();
  }

  private static RegistryImage withCredentials(ImageReference reference) {
    CredentialRetrieverFactory credentials =
        CredentialRetrieverFactory.forImage(reference, event -> Log.info(event.getMessage()));
    String folder = System.getenv("DOCKER_CONFIG");
    return RegistryImage.named(reference)
        .addCredentialRetriever(
            folder == null
                ? credentials.dockerConfig()
                : credentials.dockerConfig(Path.of(folder, "config.json")))
        .addCredentialRetriever(credentials.wellKnownCredentialHelpers());
  }

  private static Consumer<ProgressEventHandler.Update> progress() {
    AtomicLong toldNanos = new AtomicLong(System.nanoTime());
    return update -> {
      long told = toldNanos.get();
      if (System.nanoTime() - told > SECONDS.toNanos(3)
          && toldNanos.compareAndSet(told, System.nanoTime())) {
        Notices.say(
            "Building and pushing the image: " + Math.round(100 * update.getProgress()) + "%.");
      }
    };
  }

  private static boolean isLoopback(ImageReference reference) {
    return reference.getRegistry().matches("(localhost|127\\.\\d+\\.\\d+\\.\\d+)(:\\d+)?");
  }
}
