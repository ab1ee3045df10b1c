"""python start.py [ADDRESS]"""

import sys
from datetime import timedelta

from couchbase.auth import PasswordAuthenticator
from couchbase.cluster import Cluster
from couchbase.options import ClusterOptions

address = sys.argv[1] if len(sys.argv) > 1 else "couchbase://127.0.0.1"
cluster = Cluster(address, ClusterOptions(PasswordAuthenticator("app", "secret")))
cluster.wait_until_ready(timedelta(seconds=10))
users = cluster.bucket("default").scope("shop").collection("users")

users.upsert("minji", {"name": "김민지", "email": "minji@example.com"})
print(users.get("minji").content_as[dict]["email"])
cluster.close()
