"""Starts and controls a cluster of real servers, with a real etcd."""

import json
import os
import re
import shutil
import struct
import subprocess
from dataclasses import dataclass
from itertools import count
from urllib.error import HTTPError, URLError
from urllib.request import ProxyHandler, build_opener

from processes import BUILD, SHOP_RULES, Server, is_listening, run, wait_for
from wire import Client

# These are below the range from which the system takes the ports of outgoing connections, so a
# server's port stays free while it restarts.
PORTS = range(12_000, 32_000)
_blocks = count()


def reserve_ports(how_many):
    """Returns unused ports. Test programs that run at the same time use different ranges."""
    start = (os.getpid() * 1009 + next(_blocks) * 20) % len(PORTS)
    candidates = (PORTS[(start + step) % len(PORTS)] for step in count())
    return [next(port for port in candidates if not is_listening(port)) for _ in range(how_many)]


@dataclass(frozen=True)
class Host:
    address: str = "127.0.0.1"
    prefix: tuple = ()  # This command runs another on the host.


def http_get(url):
    """Returns the status and the body, or (None, "") if nothing answers."""
    try:
        with build_opener(ProxyHandler({})).open(url, timeout=1) as reply:
            return reply.status, reply.read().decode()
    except HTTPError as error:
        return error.code, ""
    except (URLError, OSError):
        return None, ""


class Etcd:
    """Has one member on each host."""

    def __init__(self, folder, hosts, flags=(), scheme="http"):
        self.folder, self.hosts, self.flags = folder, hosts, flags
        self.port, self.peer_port = reserve_ports(2)
        self.urls = [f"{scheme}://{host.address}:{self.port}" for host in hosts]
        self.members = {}

    def start(self):
        peers = [f"http://{host.address}:{self.peer_port}" for host in self.hosts]
        everyone = ",".join(f"e{index}={peer}" for index, peer in enumerate(peers))
        for index, (host, url, peer) in enumerate(zip(self.hosts, self.urls, peers)):
            if index in self.members:
                continue
            command = f"etcd --name e{index} --data-dir {self.folder}/etcd{index}"
            command += f" --listen-client-urls {url} --advertise-client-urls {url}"
            command += f" --listen-peer-urls {peer} --initial-advertise-peer-urls {peer}"
            command += f" --initial-cluster {everyone}"
            if len(self.hosts) == 1:
                command += " --heartbeat-interval 10 --election-timeout 100"
            log = self.folder / f"etcd{index}.log"
            self.members[index] = Server([*host.prefix, *command.split(), *self.flags], log)
        for member in self.members.values():
            member.await_start(lambda: "serving" in member.log())

    def kill(self, index=None):
        for each in list(self.members) if index is None else [index]:
            self.members.pop(each).kill()

    def erase(self):
        self.kill()
        shutil.rmtree(self.folder / "etcd0")
        self.start()

    def control(self, *arguments):
        result = run("etcdctl", "--endpoints", ",".join(self.urls), *arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout


class Node:
    def __init__(self, cluster, name, host):
        self.cluster, self.name, self.host = cluster, name, host
        self.port, self.peer_port, self.metrics_port, self.replica_port = reserve_ports(4)
        self.folder = cluster.folder / name
        self.flags, self.environment = [], None
        self.server, self.runs = None, 0

    def own_flags(self):
        address = self.host.address
        flags = f"--node {self.name} --data-dir {self.folder} -l {address} -p {self.port} -t 2"
        flags += f" --peer-listen {address}:{self.peer_port} --metrics-port {self.metrics_port}"
        flags += f" --replica-port {self.replica_port} -m 256"
        return [*flags.split(), *self.cluster.common_flags(), *self.flags]

    def launch(self, *flags):
        self.runs += 1
        log = self.cluster.folder / f"{self.name}-{self.runs}.log"
        command = [*self.host.prefix, BUILD / "saekin", *self.own_flags(), *flags]
        self.server = Server(command, log, env=self.environment)
        self.server.port = self.port
        return self.server

    def start(self, *flags):
        server = self.launch(*flags)
        server.await_start(lambda: "limits:" in server.log())

    def failure(self, *flags):
        """Starts the node, expects it to exit with an error, and returns its last line."""
        self.launch(*flags)
        return self.await_failure()

    def await_failure(self):
        assert self.server.await_exit() == 1, self.log()
        return self.log().splitlines()[-1]

    def is_running(self):
        return self.server is not None and self.server.process.poll() is None

    def log(self):
        return self.server.log()

    def kill(self):
        self.server.kill()

    def stop(self):
        self.server.has_ended = True
        assert self.server.stop() == 0, self.log()

    def cut_power(self):
        """Kills the node, drops what it has not synced, and makes its machine seem rebooted."""
        self.kill()
        with max(self.folder.glob("*.journal")).open("r+b") as journal:
            [synced_bytes] = struct.unpack_from("<Q", journal.read(32), 24)
            journal.truncate(synced_bytes)
        membership = self.folder / "CLUSTER"
        text = json.dumps(json.loads(membership.read_text()) | {"boot_id": "an earlier boot"})
        membership.write_text(text)

    def empty_disk(self):
        self.kill()
        shutil.rmtree(self.folder)

    def take_snapshot(self):
        self.server.take_snapshot()

    def connect(self, **options):
        return self.server.connect((self.host.address, self.port), **options)

    def connect_to_replica_port(self, kind=Client):
        wait_for(lambda: self.answers("/ready") and self.is_listening(self.replica_port))
        return self.server.connect((self.host.address, self.replica_port), kind=kind)

    def is_listening(self, port):
        return is_listening(port, self.host.address)

    def get(self, path):
        return http_get(f"http://{self.host.address}:{self.metrics_port}{path}")

    def answers(self, path):
        return self.is_running() and self.get(path)[0] == 200

    def metric(self, name):
        found = re.search(rf"^saekin_{re.escape(name)} (\S+)", self.get("/metrics")[1], re.M)
        return float(found[1]) if found else None


class Cluster:
    def __init__(self, folder, hosts=None, timeout=1.0):
        self.folder, self.timeout = folder, timeout
        self.etcd = Etcd(folder, hosts or [Host()])
        self.etcd_urls = None
        self.flags = ["--rules", SHOP_RULES]
        self.nodes = [Node(self, name, host) for name, host in zip("abc", hosts or [Host()] * 3)]

    def common_flags(self):
        urls = ",".join(self.etcd_urls or self.etcd.urls)
        timeout = ["--failover-timeout", self.timeout]
        return ["--cluster", "shop", "--etcd", urls, *timeout, *self.flags]

    def start(self):
        self.etcd.start()
        first, *others = self.nodes
        first.start("--cluster-init")
        for node in others:
            node.start()
        return self.await_whole()

    def command(self, *flags):
        return run(BUILD / "saekin", *self.common_flags(), *flags)

    def leader(self, among=None):
        def find():
            return next((node for node in among or self.nodes if node.answers("/leader")), None)

        return wait_for(find)

    def others(self, *left_out):
        return [node for node in self.nodes if node not in left_out]

    def await_whole(self):
        """Waits until every node is in sync and ready, and returns the leader."""

        def find():
            assert all(node.is_running() for node in self.nodes)
            leader = self.leader()
            is_whole = leader.metric("in_sync_copies") == len(self.nodes)
            is_ready = all(node.answers("/replica") for node in self.others(leader))
            return leader if is_whole and is_ready else None

        return wait_for(find)

    def close(self):
        """Ends every process, and prints the logs, which pytest shows if the test has failed."""
        servers = [node.server for node in self.nodes if node.server]
        unexpected = [s for s in servers if s.process.poll() is not None and not s.has_ended]
        for server in [*servers, *self.etcd.members.values()]:
            for client in server.clients:
                client.close()
            server.process.kill()
            try:
                server.process.wait(60)
            except subprocess.TimeoutExpired:
                unexpected.append(server)
        logs = [path.read_text() for path in self.folder.glob("[abc]-*.log")]
        for server in servers:
            print(f"--- {server.log_path}\n{server.log()[-3000:]}")
        assert not unexpected and not any("Sanitizer" in log for log in logs)
