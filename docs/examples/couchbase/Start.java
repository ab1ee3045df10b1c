import com.couchbase.client.java.Bucket;
import com.couchbase.client.java.Cluster;
import com.couchbase.client.java.Collection;
import com.couchbase.client.java.json.JsonObject;
import java.time.Duration;

/** java Start [ADDRESS] */
public class Start {
  public static void main(String[] arguments) {
    String address = arguments.length > 0 ? arguments[0] : "couchbase://127.0.0.1";
    Cluster cluster = Cluster.connect(address, "app", "secret");
    Bucket bucket = cluster.bucket("default");
    bucket.waitUntilReady(Duration.ofSeconds(10));
    Collection users = bucket.scope("shop").collection("users");

    users.upsert("minji", JsonObject.create().put("name", "김민지").put("email", "minji@example.com"));
    System.out.println(users.get("minji").contentAsObject().getString("email"));
    cluster.disconnect();
  }
}
