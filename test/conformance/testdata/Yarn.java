import java.lang.reflect.Constructor;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceInformation;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.RMContextImpl;
import org.apache.hadoop.yarn.server.resourcemanager.nodelabels.RMNodeLabelsManager;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptMetrics;
import org.apache.hadoop.yarn.util.resource.DefaultResourceCalculator;
import org.apache.hadoop.yarn.util.resource.DominantResourceCalculator;
import org.apache.hadoop.yarn.util.resource.ResourceCalculator;
import org.apache.hadoop.yarn.util.resource.ResourceUtils;
import org.apache.hadoop.yarn.util.resource.Resources;
import org.mockito.Mockito;

/** Puts questions to Hadoop's classes. */
final class Yarn {
  private static final String PARTITION_PARSER =
      "org.apache.hadoop.yarn.server.resourcemanager.monitor.capacity.mockframework.MockNodeLabelsManager";

  static void configure(String[] extraTypes) {
    Configuration configuration = new Configuration(false);
    configuration.set(YarnConfiguration.RESOURCE_TYPES, String.join(",", extraTypes));
    ResourceUtils.resetResourceTypes(configuration);
  }

  static Object calculate(String family, String operation, String[] a) {
    ResourceCalculator c = family.equals("memory") ? new DefaultResourceCalculator() : new DominantResourceCalculator();
    return switch (operation) {
      case "compare" -> Integer.signum(c.compare(read(a[0]), read(a[1]), read(a[2]), Boolean.parseBoolean(a[3])));
      case "divide" -> c.divide(read(a[0]), read(a[1]), read(a[2]));
      case "ratio" -> c.ratio(read(a[0]), read(a[1]));
      case "availableContainers" -> c.computeAvailableContainers(read(a[0]), read(a[1]));
      case "isInvalidDivisor" -> c.isInvalidDivisor(read(a[0]));
      case "isAnyMajorResourceZero" -> c.isAnyMajorResourceZeroOrNegative(read(a[0]));
      case "fitsIn" -> c.fitsIn(read(a[0]), read(a[1]));
      case "roundDown" -> write(c.roundDown(read(a[0]), read(a[1])));
      case "roundUp" -> write(c.roundUp(read(a[0]), read(a[1])));
      case "multiplyDown" -> write(c.multiplyAndNormalizeDown(read(a[0]), Double.parseDouble(a[1]), read(a[2])));
      case "multiplyUp" -> write(c.multiplyAndNormalizeUp(read(a[0]), Double.parseDouble(a[1]), read(a[2])));
      case "normalize" -> write(c.normalize(read(a[0]), read(a[1]), read(a[2]), read(a[3])));
      default -> throw new AssertionError(operation);
    };
  }

  static Object answer(String operation, String[] a) throws Exception {
    return switch (operation) {
      case "add" -> write(Resources.add(read(a[0]), read(a[1])));
      case "subtract" -> write(Resources.subtract(read(a[0]), read(a[1])));
      case "multiply" -> write(Resources.multiply(read(a[0]), Double.parseDouble(a[1])));
      case "partitions" -> partitions(a[0]);
      case "resourceSeconds" -> resourceSeconds(read(a[0]), Long.parseLong(a[1]), Integer.parseInt(a[2]));
      default -> throw new AssertionError(operation);
    };
  }

  /** The parser is one of Hadoop's test helpers, and leaves its result in a Mockito mock. */
  private static String partitions(String text) throws Exception {
    Constructor<?> parser = Class.forName(PARTITION_PARSER).getDeclaredConstructors()[0];
    parser.setAccessible(true);
    RMNodeLabelsManager labels = Mockito.mock(RMNodeLabelsManager.class);
    Map<String, Resource> capacities = new LinkedHashMap<>();
    parser.newInstance(text, labels, capacities);
    List<String> partitions = new ArrayList<>();
    for (String label : capacities.keySet()) {
      partitions.add(label + "|" + write(capacities.get(label)) + "|" + labels.isExclusiveNodeLabel(label));
    }
    return String.join(";", partitions);
  }

  /** What an application is charged for so many finished containers of one size and lifetime. */
  private static String resourceSeconds(Resource size, long millis, int containers) {
    RMAppAttemptMetrics metrics =
        new RMAppAttemptMetrics(ApplicationAttemptId.newInstance(ApplicationId.newInstance(1, 1), 1), new RMContextImpl());
    for (int i = 0; i < containers; i++) {
      metrics.updateAggregateAppResourceUsage(size, millis);
    }
    return Driver.list(metrics.getAggregateAppResourceUsage().getResourceUsageSecondsMap());
  }

  private static Resource read(String list) {
    Resource resource = Resource.newInstance(0, 0);
    Driver.pairs(list).forEach((name, amount) -> resource.setResourceValue(name, Long.parseLong(amount)));
    return resource;
  }

  private static String write(Resource resource) {
    Map<String, Long> amounts = new HashMap<>();
    for (ResourceInformation each : resource.getResources()) {
      amounts.put(each.getName(), each.getValue());
    }
    return Driver.list(amounts);
  }
}
