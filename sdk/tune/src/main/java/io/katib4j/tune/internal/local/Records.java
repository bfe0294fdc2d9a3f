package io.katib4j.tune.internal.local;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import io.katib4j.internal.BusyFiles;
import io.katib4j.proto.Observation;
import io.katib4j.tune.internal.Disk;
import io.katib4j.tune.internal.Json;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The JSON files of a folder. Each is replaced whole, and a damaged one is refused by name. */
final class Records {
  private Records() {}

  static <T> T read(Path file, Parser<T> parser) throws IOException {
    byte[] bytes = BusyFiles.read(file);
    try {
      return parser.parse(UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString());
    } catch (IOException e) {
      String cause =
          e instanceof JsonProcessingException json ? json.getOriginalMessage() : e.getMessage();
      throw damaged(file, cause);
    }
  }

  static Archive.Broken damaged(Path file, @Nullable String cause) {
    return new Archive.Broken(
        file + " is damaged (" + cause + "). Restore it, or delete the experiment.");
  }

  static void write(Path file, Object value) throws IOException {
    Disk.writeAtomically(
        file,
        out -> out.write(Json.MAPPER.writerWithDefaultPrettyPrinter().writeValueAsBytes(value)));
  }

  /** Reads the history of formats 1 and 2. */
  static List<Observation> readRows(Path file) throws IOException {
    List<Observation> rows = new ArrayList<>();
    try (JsonParser json = Json.MAPPER.createParser(file.toFile())) {
      if (json.nextToken() != JsonToken.START_ARRAY) {
        throw damaged(file, "it is not a list");
      }
      while (json.nextToken() != JsonToken.END_ARRAY) {
        String[] row = json.readValueAs(String[].class);
        if (row == null || row.length != 3 || Arrays.asList(row).contains(null)) {
          throw damaged(file, "a point is not [time, name, value]");
        }
        rows.add(new Observation(Instant.parse(row[0]).toString(), row[1], row[2]));
      }
    } catch (JsonProcessingException e) {
      throw damaged(file, e.getOriginalMessage());
    } catch (DateTimeParseException e) {
      throw damaged(file, e.getMessage());
    }
    return rows;
  }

  interface Parser<T> {
    T parse(String json) throws IOException;
  }
}
