import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.reflect.InvocationTargetException;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Answers one question a line with the real classes. A question is a family, an operation and its arguments, between
 * tabs; an exception is answered as "throws Name". The program's arguments are YARN's extra resource types.
 */
public final class Driver {
  public static void main(String[] extraTypes) throws Exception {
    Yarn.configure(extraTypes);
    BufferedReader questions = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String line; (line = questions.readLine()) != null; ) {
      String[] words = line.split("\t", -1);
      try {
        System.out.println(answer(words[0], words[1], Arrays.copyOfRange(words, 2, words.length)));
      } catch (RuntimeException thrown) {
        System.out.println("throws " + thrown.getClass().getSimpleName());
      }
    }
  }

  private static Object answer(String family, String operation, String[] args) throws Exception {
    try {
      return switch (family) {
        case "memory", "dominant" -> Yarn.calculate(family, operation, args);
        case "yarn" -> Yarn.answer(operation, args);
        case "storm" -> Storm.answer(operation, args);
        default -> throw new AssertionError(family);
      };
    } catch (InvocationTargetException wrapper) {
      throw wrapper.getCause() instanceof RuntimeException cause ? cause : wrapper;
    }
  }

  /** Reads "name=amount,name=amount". */
  static Map<String, String> pairs(String list) {
    Map<String, String> pairs = new LinkedHashMap<>();
    for (String pair : list.isEmpty() ? new String[0] : list.split(",")) {
      pairs.put(pair.split("=")[0], pair.split("=")[1]);
    }
    return pairs;
  }

  /** Writes what pairs reads, in order of name and without zeros. */
  static String list(Map<String, ? extends Number> amounts) {
    return amounts.entrySet().stream().filter(e -> e.getValue().doubleValue() != 0)
        .map(e -> e.getKey() + "=" + e.getValue()).sorted().collect(Collectors.joining(","));
  }
}
