import com.couchbase.client.core.error.CouchbaseException;
import com.couchbase.client.java.Bucket;
import com.couchbase.client.java.Cluster;
import com.couchbase.client.java.ClusterOptions;
import com.couchbase.client.java.Collection;
import com.couchbase.client.java.env.ClusterEnvironment;
import com.couchbase.client.java.json.JsonObject;
import com.couchbase.client.java.transactions.TransactionGetResult;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Scanner;

/** The Java SDK's side of test_sdks.py, which explains the modes. */
public class Program {
  public static void main(String[] arguments) throws InterruptedException {
    boolean transfers = arguments[0].equals("transfer");
    Cluster cluster = Cluster.connect(System.getenv("ADDRESS"),
        ClusterOptions.clusterOptions("app", "secret").environment(e -> configure(e, transfers)));
    cluster.waitUntilReady(Duration.ofSeconds(30));
    Bucket bucket = cluster.bucket("default");
    bucket.waitUntilReady(Duration.ofSeconds(30));
    Collection things = bucket.scope("shop").collection("things");
    things.exists("opens the bucket");
    System.out.println("connected");

    if (arguments[0].equals("abandon")) {
      Collection users = bucket.scope("shop").collection("users");
      cluster.transactions().run(attempt -> {
        attempt.insert(users, "Java", JsonObject.create().put("email", "Java"));
        System.out.println("staged");
        new Scanner(System.in).hasNext();
      });
    }

    Thread input = new Thread(() -> new Scanner(System.in).hasNext());
    input.start();
    while (transfers && input.isAlive()) {
      try {
        transfer(cluster, things);
      } catch (CouchbaseException error) {
        System.err.println(error.getClass().getSimpleName());
      }
    }
    input.join();
    if (!transfers) {
      new Features(cluster, bucket).runAll();
    }
    cluster.disconnect();
  }

  static void configure(ClusterEnvironment.Builder environment, boolean transfers) {
    String authority = System.getenv("CA_FILE");
    if (authority != null) {
      environment.securityConfig(tls -> tls.enableTls(true).trustCertificate(Path.of(authority)));
    }
    if (transfers) {
      Duration brief = Duration.ofSeconds(2);
      environment.transactionsConfig(
          config -> config.timeout(brief).cleanupConfig(cleanup -> cleanup.cleanupWindow(brief)));
    }
  }

  static void transfer(Cluster cluster, Collection accounts) {
    int[] sum = {0};
    cluster.transactions().run(attempt -> {
      TransactionGetResult from = attempt.get(accounts, "from");
      TransactionGetResult to = attempt.get(accounts, "to");
      int fromBalance = from.contentAsObject().getInt("balance");
      int toBalance = to.contentAsObject().getInt("balance");
      sum[0] = fromBalance + toBalance;
      attempt.replace(from, JsonObject.create().put("balance", fromBalance - 1));
      attempt.replace(to, JsonObject.create().put("balance", toBalance + 1));
    });
    System.out.println("sum " + sum[0]);
  }
}
