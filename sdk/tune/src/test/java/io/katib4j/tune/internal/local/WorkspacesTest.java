package io.katib4j.tune.internal.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.internal.Trees;
import io.katib4j.tune.internal.bundle.Digests;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WorkspacesTest {
  @TempDir Path folder;

  private Workspaces workspaces(long copyLimit) throws IOException {
    Path file =
        Files.writeString(Files.createDirectories(folder.resolve("bundle/data")).resolve("d"), "x");
    return new Workspaces(
        folder.resolve("bundle"),
        folder.resolve("scratch"),
        Map.of("data/d", new Workspaces.Shipped(Digests.of(file), "of another disk")),
        copyLimit);
  }

  @Test
  void whatATrialDoesToItsViewReachesNoOther() throws IOException {
    Workspaces all = workspaces(100);
    Workspaces.View first = all.take();
    Workspaces.View beside = all.take();
    Files.writeString(first.root().resolve("data/d"), "changed");
    Files.createFile(first.root().resolve("data/cache"));
    assertThat(beside.root().resolve("data/d")).hasContent("x");
    Trees.delete(beside.root().resolve("data"));
    for (Workspaces.View used : List.of(first, beside)) {
      all.giveBack(used);
      Path data = all.take().root().resolve("data");
      assertThat(Trees.list(data)).containsExactly(used.root().resolve("data/d"));
      assertThat(data.resolve("d")).hasContent("x");
    }
  }

  @Test
  void aChangeToWhatIsTooLargeToCopyIsFoundOut() throws IOException {
    Workspaces all = workspaces(0);
    Files.writeString(all.take().root().resolve("data/d"), "changed");
    assertThatThrownBy(all::take).hasMessageContaining("has been changed");
  }
}
