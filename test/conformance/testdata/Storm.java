import java.util.HashMap;
import java.util.Map;
import org.apache.storm.generated.WorkerResources;
import org.apache.storm.metric.StormMetricsRegistry;
import org.apache.storm.scheduler.resource.normalization.NormalizedResourceOffer;
import org.apache.storm.scheduler.resource.normalization.NormalizedResources;
import org.apache.storm.scheduler.resource.normalization.ResourceMetrics;

/** Puts questions to Storm's classes. */
final class Storm {
  private static final ResourceMetrics METRICS = new ResourceMetrics(new StormMetricsRegistry());

  static Object answer(String operation, String[] a) {
    // Generic names are registered for the whole process, so earlier questions would change some answers.
    NormalizedResources.resetResourceNames();
    if (operation.equals("names")) {
      return Driver.list(NormalizedResources.RESOURCE_NAME_NORMALIZER.normalizedResourceMap(read(a[0])));
    }
    NormalizedResourceOffer offer = offer(a[0]);
    return switch (operation) {
      case "add" -> {
        offer.add(offer(a[1]));
        yield Driver.list(offer.toNormalizedMap());
      }
      case "remove" -> offer.remove(offer(a[1]), METRICS) + " " + Driver.list(offer.toNormalizedMap());
      case "removeWorker" -> offer.remove(worker(a[1], a[2], a[3]), METRICS) + " " + Driver.list(offer.toNormalizedMap());
      case "couldHold" -> offer.couldHoldIgnoringSharedMemory(offer(a[1]));
      case "averagePercentUsed" -> offer.calculateAveragePercentageUsedBy(offer(a[1]));
      case "minPercentUsed" -> offer.calculateMinPercentageUsedBy(offer(a[1]));
      default -> throw new AssertionError(operation);
    };
  }

  private static WorkerResources worker(String onHeap, String offHeap, String resources) {
    WorkerResources worker = new WorkerResources();
    worker.set_mem_on_heap(Double.parseDouble(onHeap));
    worker.set_mem_off_heap(Double.parseDouble(offHeap));
    worker.set_resources(read(resources));
    return worker;
  }

  private static NormalizedResourceOffer offer(String list) {
    return new NormalizedResourceOffer(read(list));
  }

  private static Map<String, Double> read(String list) {
    Map<String, Double> amounts = new HashMap<>();
    Driver.pairs(list).forEach((name, amount) -> amounts.put(name, Double.parseDouble(amount)));
    return amounts;
  }
}
