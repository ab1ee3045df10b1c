import static com.couchbase.client.java.kv.GetOptions.getOptions;
import static com.couchbase.client.java.kv.UpsertOptions.upsertOptions;
import static java.time.Duration.ofSeconds;

import com.couchbase.client.core.error.*;
import com.couchbase.client.core.error.subdoc.PathNotFoundException;
import com.couchbase.client.core.msg.kv.DurabilityLevel;
import com.couchbase.client.java.Bucket;
import com.couchbase.client.java.Cluster;
import com.couchbase.client.java.Collection;
import com.couchbase.client.java.json.JsonObject;
import com.couchbase.client.java.kv.*;
import com.couchbase.client.java.manager.collection.*;
import com.couchbase.client.java.search.SearchQuery;
import com.couchbase.client.java.transactions.TransactionAttemptContext;
import com.couchbase.client.java.transactions.error.TransactionFailedException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;

/** One method for each row of the table in docs/couchbase.md. Run it with assertions enabled. */
class Features {
  private final Cluster cluster;
  private final Bucket bucket;
  private final Collection things;
  private final Collection users;

  Features(Cluster cluster, Bucket bucket) {
    this.cluster = cluster;
    this.bucket = bucket;
    things = bucket.scope("shop").collection("things");
    users = bucket.scope("shop").collection("users");
  }

  void runAll() {
    run("ready", this::ready);
    run("documents", this::documents);
    run("counters", this::counters);
    run("expiry", this::expiry);
    run("locks", this::locks);
    run("durability", this::durability);
    run("subdocuments", this::subdocuments);
    run("attributes", this::attributes);
    run("collections", this::collections);
    run("scans", this::scans);
    run("transactions", this::transactions);
    run("rules", this::rules);
    run("services", this::services);
  }

  private static void run(String name, Runnable feature) {
    feature.run();
    System.out.println("passed " + name);
  }

  private static void fails(Class<? extends Exception> expected, Runnable attempt) {
    try {
      attempt.run();
    } catch (RuntimeException error) {
      if (expected.isInstance(error)) {
        return;
      }
      throw error;
    }
    throw new AssertionError("no " + expected);
  }

  private static JsonObject with(String name, Object value) {
    return JsonObject.create().put(name, value);
  }

  private static void assertLifetime(Collection collection, String key, long seconds) {
    Instant expiry = collection.get(key, getOptions().withExpiry(true)).expiryTime().get();
    assert Math.abs(Duration.between(Instant.now(), expiry).toSeconds() - seconds) < 60;
  }

  private void ready() {
    assert !bucket.ping().endpoints().isEmpty();
    assert cluster.buckets().getBucket("default").name().equals("default");
  }

  private void documents() {
    long cas = things.insert("d", with("name", "민지").put("age", 1)).cas();
    fails(DocumentExistsException.class, () -> things.insert("d", with("age", 0)));
    things.replace("d", with("name", "민지").put("age", 2), ReplaceOptions.replaceOptions().cas(cas));
    fails(CasMismatchException.class, () -> things.remove("d", RemoveOptions.removeOptions().cas(cas)));
    assert things.get("d", getOptions().project("age")).contentAsObject().equals(with("age", 2));
    things.remove("d");
    assert !things.exists("d").exists();
  }

  private void counters() {
    things.binary().increment("n", IncrementOptions.incrementOptions().initial(10));
    assert things.binary().decrement("n", DecrementOptions.decrementOptions().delta(3)).content() == 7;
    things.binary().append("n", "0".getBytes());
    things.binary().prepend("n", "1".getBytes());
    assert things.get("n").contentAs(Integer.class) == 170;
  }

  private void expiry() {
    things.upsert("e", with("a", 0), upsertOptions().expiry(ofSeconds(1000)));
    things.upsert("e", with("a", 1), upsertOptions().preserveExpiry(true));
    assertLifetime(things, "e", 1000);
    things.touch("e", ofSeconds(2000));
    things.getAndTouch("e", ofSeconds(3000));
    assertLifetime(things, "e", 3000);
  }

  private void locks() {
    things.upsert("l", 1);
    long cas = things.getAndLock("l", ofSeconds(10)).cas();
    fails(CouchbaseException.class, () -> things.upsert("l", 2, upsertOptions().timeout(Duration.ofMillis(300))));
    things.unlock("l", cas);
    things.upsert("l", 3);
  }

  private void durability() {
    for (DurabilityLevel level : DurabilityLevel.values()) {
      things.upsert("safe", level.name(), upsertOptions().durability(level));
    }
    things.upsert("safe", "polled", upsertOptions().durability(PersistTo.ACTIVE, ReplicateTo.NONE));
    assert things.getAnyReplica("safe").contentAs(String.class).equals("polled");
  }

  private void subdocuments() {
    things.mutateIn("s", List.of(MutateInSpec.arrayAppend("a.tags", List.of("x")), MutateInSpec.increment("n", 2)),
        MutateInOptions.mutateInOptions().storeSemantics(StoreSemantics.UPSERT));
    fails(PathNotFoundException.class,
        () -> things.mutateIn("s", List.of(MutateInSpec.remove("n"), MutateInSpec.remove("z"))));
    LookupInResult found = things.lookupIn("s", List.of(LookupInSpec.count("a.tags"), LookupInSpec.get("n")));
    assert found.contentAs(0, Integer.class) == 1 && found.contentAs(1, Integer.class) == 2;
  }

  private void attributes() {
    things.upsert("x", with("a", 1));
    things.mutateIn("x", List.of(MutateInSpec.upsert("audit.by", "lily").xattr().createPath(),
        MutateInSpec.upsert("audit.cas", MutateInMacro.CAS).xattr()));
    things.upsert("x", with("a", 2));
    JsonObject audit = things.lookupIn("x", List.of(LookupInSpec.get("audit").xattr())).contentAsObject(0);
    assert audit.getString("by").equals("lily") && audit.getString("cas").matches("0x[0-9a-f]{16}");
    assert things.get("x").contentAsObject().equals(with("a", 2));
  }

  private void collections() {
    CollectionManager manager = bucket.collections();
    manager.createScope("made");
    fails(ScopeExistsException.class, () -> manager.createScope("made"));
    manager.createCollection("made", "brief",
        CreateCollectionSettings.createCollectionSettings().maxExpiry(ofSeconds(500)));
    fails(CollectionExistsException.class, () -> manager.createCollection("made", "brief"));
    Collection brief = bucket.scope("made").collection("brief");
    brief.upsert("own", with("a", 1));
    assertLifetime(brief, "own", 500);
    assert !things.exists("own").exists();

    manager.updateCollection("made", "brief",
        UpdateCollectionSettings.updateCollectionSettings().maxExpiry(ofSeconds(900)));
    ScopeSpec scope = manager.getAllScopes().stream().filter(each -> each.name().equals("made")).findAny().get();
    assert scope.collections().stream().map(CollectionSpec::maxExpiry).toList().equals(List.of(ofSeconds(900)));
    manager.dropCollection("made", "brief");
    fails(CollectionNotFoundException.class, () -> manager.dropCollection("made", "brief"));
    manager.createCollection("made", "brief");
    fails(DocumentNotFoundException.class, () -> brief.get("own"));
    manager.dropScope("made");
    fails(ScopeNotFoundException.class, () -> manager.dropScope("made"));
  }

  private void scans() {
    List<String> keys = IntStream.range(100, 220).mapToObj(number -> "scan::" + number).toList();
    keys.forEach(key -> things.upsert(key, with("key", key)));
    assert things.scan(ScanType.prefixScan("scan::"))
        .map(found -> found.contentAsObject().getString("key")).toList().equals(keys);
    ScanType range = ScanType.rangeScan(ScanTerm.inclusive(keys.get(3)), ScanTerm.exclusive(keys.get(6)));
    assert things.scan(range, ScanOptions.scanOptions().idsOnly(true))
        .map(ScanResult::id).toList().equals(keys.subList(3, 6));
    assert things.scan(ScanType.samplingScan(7)).count() == 7;
    assert things.scan(ScanType.prefixScan("nothing")).count() == 0;
  }

  private void assertUnchanged() {
    assert !things.exists("added").exists();
    assert things.get("changed").contentAsObject().equals(with("n", 1));
    assert things.get("removed").contentAsObject().equals(with("n", 1));
  }

  private void change(TransactionAttemptContext attempt) {
    attempt.insert(things, "added", with("n", 1));
    attempt.replace(attempt.get(things, "changed"), with("n", 2));
    attempt.remove(attempt.get(things, "removed"));
    assertUnchanged();
  }

  private void transactions() {
    things.upsert("changed", with("n", 1));
    things.upsert("removed", with("n", 1));
    fails(TransactionFailedException.class, () -> cluster.transactions().run(attempt -> {
      change(attempt);
      throw new IllegalStateException("roll back");
    }));
    assertUnchanged();
    assert cluster.transactions().run(this::change).unstagingComplete();
    assert things.get("added").contentAsObject().equals(with("n", 1));
    assert things.get("changed").contentAsObject().equals(with("n", 2));
    assert !things.exists("removed").exists();
  }

  private void rules() {
    users.insert("lily", with("email", "Lily@x"));
    fails(DocumentExistsException.class, () -> users.insert("copy", with("email", "lily@x")));
    assert users.get("email::lily@x").contentAs(String.class).equals("lily");
    fails(TransactionFailedException.class, () -> cluster.transactions().run(attempt -> {
      attempt.insert(users, "mina", with("email", "mina@x"));
      attempt.insert(users, "copy", with("email", "lily@x"));
    }));
    assert !users.exists("mina").exists();

    cluster.transactions().run(attempt -> {
      attempt.insert(users, "mina", with("email", "mina@x"));
      attempt.replace(attempt.get(users, "lily"), with("email", "new@x"));
      assert !users.exists("email::mina@x").exists();
      fails(DocumentExistsException.class, () -> users.insert("copy", with("email", "new@x")));
    });
    assert users.get("email::mina@x").contentAs(String.class).equals("mina");
    assert users.get("email::new@x").contentAs(String.class).equals("lily");
  }

  private void services() {
    fails(ServiceNotAvailableException.class, () -> cluster.query("SELECT 1"));
    fails(ServiceNotAvailableException.class, () -> cluster.searchQuery("index", SearchQuery.matchAll()));
    fails(ServiceNotAvailableException.class, () -> cluster.analyticsQuery("SELECT 1"));
  }
}
