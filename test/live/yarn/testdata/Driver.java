import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.security.PrivilegedExceptionAction;
import java.util.*;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateResponse;
import org.apache.hadoop.yarn.api.records.*;
import org.apache.hadoop.yarn.client.api.*;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/**
 * Runs applications as told on standard input, and answers each line with "ok" once it is done.
 * It is every application's master itself, which saves a JVM for each.
 *
 * <pre>
 * start APP USER QUEUE
 * ask APP LABEL MEBIBYTES GPUS              asks for a container, and does not wait; "-" is the default label
 * run APP LABEL MEBIBYTES GPUS SECONDS      returns once the container is launched; "-" is for ever
 * resize APP MEBIBYTES                      of the container that was launched last
 * finish APP | kill APP
 * </pre>
 */
public class Driver {
  static final YarnConfiguration conf = new YarnConfiguration();

  static class App {
    UserGroupInformation user;
    YarnClient client;
    ApplicationId id;
    AMRMClient<AMRMClient.ContainerRequest> master;
    NMClient nodes;
    Container last;
    int priority;

    void start(String name, String queue) throws Exception {
      client = YarnClient.createYarnClient();
      client.init(conf);
      client.start();
      ApplicationSubmissionContext context = client.createApplication().getApplicationSubmissionContext();
      context.setApplicationName(name);
      context.setQueue(queue);
      context.setUnmanagedAM(true);
      context.setAMContainerSpec(ContainerLaunchContext.newInstance(null, null, null, null, null, null));
      id = client.submitApplication(context);
      while (client.getAMRMToken(id) == null || client.getApplicationAttempts(id).get(0)
          .getYarnApplicationAttemptState() != YarnApplicationAttemptState.LAUNCHED) {
        Thread.sleep(100);
      }
      user.addToken(client.getAMRMToken(id));
      NMTokenCache tokens = new NMTokenCache();
      master = AMRMClient.createAMRMClient();
      master.setNMTokenCache(tokens);
      master.init(conf);
      master.start();
      master.registerApplicationMaster("localhost", 0, "");
      nodes = NMClient.createNMClient();
      nodes.setNMTokenCache(tokens);
      nodes.init(conf);
      nodes.start();
    }

    AMRMClient.ContainerRequest ask(String[] words) {
      Resource size = Resource.newInstance(Long.parseLong(words[3]), 1);
      size.setResourceValue("yarn.io/gpu", Long.parseLong(words[4]));
      String label = words[2].equals("-") ? null : words[2];
      var request = new AMRMClient.ContainerRequest(size, null, null, Priority.newInstance(++priority), true, label);
      master.addContainerRequest(request);
      return request;
    }

    AllocateResponse heartbeat() throws Exception {
      Thread.sleep(100);
      return master.allocate(0);
    }

    void run(String[] words) throws Exception {
      var request = ask(words);
      List<Container> given;
      do {
        given = heartbeat().getAllocatedContainers();
      } while (given.isEmpty());
      master.removeContainerRequest(request);
      last = given.get(0);
      // A container outlives a node that is killed, so it also ends when the test removes its folder.
      String command = words[5].equals("-") ? "while [ -d $PWD ]; do sleep 1; done" : "sleep " + words[5];
      nodes.startContainer(last, ContainerLaunchContext.newInstance(Map.of(), Map.of(), List.of(command), null, null, null));
      heartbeat();
    }

    void resize(long mebibytes) throws Exception {
      Thread.sleep(2000); // Each size lasts long enough to show in the usage.
      Resource size = Resource.newInstance(last.getResource());
      size.setMemorySize(mebibytes);
      var type = mebibytes > last.getResource().getMemorySize()
          ? ContainerUpdateType.INCREASE_RESOURCE : ContainerUpdateType.DECREASE_RESOURCE;
      master.requestContainerUpdate(last, UpdateContainerRequest.newInstance(last.getVersion(), last.getId(), type, size, null));
      List<UpdatedContainer> updated;
      do {
        AllocateResponse response = heartbeat();
        if (!response.getUpdateErrors().isEmpty()) {
          throw new IllegalStateException(response.getUpdateErrors().toString());
        }
        updated = response.getUpdatedContainers();
      } while (updated.isEmpty());
      last = updated.get(0).getContainer();
    }

    void obey(String[] words) throws Exception {
      switch (words[0]) {
        case "start" -> start(words[1], words[3]);
        case "ask" -> {
          ask(words);
          heartbeat();
        }
        case "run" -> run(words);
        case "resize" -> resize(Long.parseLong(words[2]));
        case "finish" -> master.unregisterApplicationMaster(FinalApplicationStatus.SUCCEEDED, "", "");
        case "kill" -> client.killApplication(id);
        default -> throw new IllegalArgumentException(words[0]);
      }
    }
  }

  public static void main(String[] args) {
    Map<String, App> apps = new HashMap<>();
    try (var input = new BufferedReader(new InputStreamReader(System.in))) {
      for (String line; (line = input.readLine()) != null; System.out.println("ok")) {
        String[] words = line.split(" ");
        App app = apps.computeIfAbsent(words[1], name -> new App());
        if (app.user == null) {
          app.user = UserGroupInformation.createRemoteUser(words[2]);
        }
        app.user.doAs((PrivilegedExceptionAction<Void>) () -> {
          app.obey(words);
          return null;
        });
      }
    } catch (Exception e) {
      e.printStackTrace();
    }
    Runtime.getRuntime().halt(0);
  }
}
