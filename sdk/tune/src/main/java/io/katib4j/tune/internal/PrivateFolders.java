package io.katib4j.tune.internal;

import io.katib4j.internal.Log;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.AclEntry;
import java.nio.file.attribute.AclEntryFlag;
import java.nio.file.attribute.AclEntryPermission;
import java.nio.file.attribute.AclEntryType;
import java.nio.file.attribute.AclFileAttributeView;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Set;

/** Folders that only their owner can enter. */
public final class PrivateFolders {
  private static final Set<PosixFilePermission> OWNER =
      PosixFilePermissions.fromString("rwx------");

  private PrivateFolders() {}

  /** Makes one, and throws if it exists. */
  public static void create(Path folder) throws IOException {
    if (isPosix(folder)) {
      Files.createDirectory(folder, PosixFilePermissions.asFileAttribute(OWNER));
    } else {
      close(Files.createDirectory(folder));
    }
  }

  /** Makes one, or closes the folder that is there. */
  public static Path ensure(Path folder) throws IOException {
    try {
      create(folder);
    } catch (FileAlreadyExistsException e) {
      close(folder);
    }
    return folder;
  }

  /** Closes a folder to all but its owner, or warns if that is not this user's to do. */
  public static void close(Path folder) throws IOException {
    AclFileAttributeView acl = Files.getFileAttributeView(folder, AclFileAttributeView.class);
    try {
      if (isPosix(folder)) {
        Files.setPosixFilePermissions(folder, OWNER);
      } else if (acl != null) {
        acl.setAcl(
            List.of(
                AclEntry.newBuilder()
                    .setType(AclEntryType.ALLOW)
                    .setPrincipal(acl.getOwner())
                    .setPermissions(AclEntryPermission.values())
                    .setFlags(AclEntryFlag.FILE_INHERIT, AclEntryFlag.DIRECTORY_INHERIT)
                    .build()));
      }
    } catch (FileSystemException e) {
      Log.warn("Cannot close " + folder + " to other users: " + e + ". Use a folder of your own.");
    }
  }

  private static boolean isPosix(Path folder) {
    return folder.getFileSystem().supportedFileAttributeViews().contains("posix");
  }
}
