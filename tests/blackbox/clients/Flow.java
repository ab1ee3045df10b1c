import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import net.spy.memcached.CASResponse;
import net.spy.memcached.CASValue;
import net.spy.memcached.ConnectionFactoryBuilder;
import net.spy.memcached.ConnectionFactoryBuilder.Protocol;
import net.spy.memcached.MemcachedClient;
import net.spy.memcached.auth.AuthDescriptor;
import net.spy.memcached.auth.PlainCallbackHandler;
import net.spy.memcached.transcoders.SerializingTranscoder;

final class Flow {
  public static void main(String[] arguments) throws Exception {
    var settings = new ConnectionFactoryBuilder().setDaemon(true).setOpTimeout(5000);
    settings.setProtocol(Protocol.valueOf(System.getenv("PROTOCOL").toUpperCase()));
    String user = System.getenv("LOGIN_USER");
    if (user != null) {
      var login = new PlainCallbackHandler(user, System.getenv("LOGIN_PASSWORD"));
      settings.setAuthDescriptor(new AuthDescriptor(new String[] {"PLAIN"}, login));
    }
    var address = new InetSocketAddress("127.0.0.1", Integer.parseInt(System.getenv("PORT")));
    var client = new MemcachedClient(settings.build(), List.of(address));
    if (System.getenv("BY_RULES") != null) {
      byRules(client);
    } else {
      byHand(client, System.getenv("ORDERS_KEY"));
    }
  }

  private static void byHand(MemcachedClient client, String orders) throws Exception {
    say("ids", client.incr("seq::user", 1, 1001), client.incr("seq::user", 1));
    client.add("user::1001", 0, "{\"name\":\"김민지\"}").get();
    say("email claimed", client.add("email::minji@example.com", 0, "1001").get());
    say("email claimed again", client.add("email::minji@example.com", 0, "1002").get());
    CASValue<Object> profile = client.gets("user::" + client.get("email::minji@example.com"));
    say("login", profile.getValue());
    long cas = profile.getCas();
    say("cas", client.cas("user::1001", cas, "{\"name\":\"이민지\"}") == CASResponse.OK);
    say("stale cas", client.cas("user::1001", cas, "{}") == CASResponse.OK);
    client.set(orders, 0, "녹차").get();
    Map<String, Object> found = client.getBulk("user::1001", orders, "user::1002");
    say("multiget", found.get("user::1001"), found.get(orders),
        found.getOrDefault("user::1002", "missing"));
    say("deleted", client.delete("user::1001").get() && client.get("user::1001") == null);
  }

  private static void byRules(MemcachedClient client) throws Exception {
    ((SerializingTranscoder) client.getTranscoder()).setCompressionThreshold(Integer.MAX_VALUE);
    String first = "user::" + client.incr("seq::user", 1);
    String second = "user::" + client.incr("seq::user", 1);
    say("signed up", first, client.add(first, 0, profile("Minji@example.com")).get());
    say("taken", client.add(second, 0, profile("minji@EXAMPLE.com")).get());
    CASValue<Object> found = client.gets("user-by-email::minji@example.com");
    say("login", found.getValue().toString().split("\"")[3]);
    say("changed", cas(client, first, found.getCas(), "민지@example.com"));
    say("freed", client.add(second, 0, profile("minji@example.com")).get());
    say("lookup", client.get("email::minji@example.com"));
    say("taken by cas", cas(client, second, client.gets(second).getCas(), "민지@example.com"));
  }

  private static Object cas(MemcachedClient client, String key, long cas, String email) {
    try {
      CASResponse response = client.cas(key, cas, profile(email));
      return response == CASResponse.OK ? true : response;
    } catch (RuntimeException error) {
      return error.getClass().getSimpleName();
    }
  }

  private static String profile(String email) {
    return "{\"email\":\"" + email + "\",\"about\":\"" + ".".repeat(20_000) + "\"}";
  }

  private static void say(String label, Object... words) {
    System.out.print(label);
    for (Object word : words) {
      System.out.print(" " + word);
    }
    System.out.println();
  }
}
