"""A two-node Ray cluster that stays on loopback.

`python -m arena_kit.cluster`, in `environment(folder)`, prints the address and runs until its
standard input closes.
"""

import os
import sys
import tempfile

LOOPBACK = "127.0.0.1"


def environment(home):
    """What every process that touches Ray needs, the drivers included."""
    # Even with usage statistics off, a head without this file asks the clouds' metadata
    # services where it is running.
    (home / "ray_bootstrap_config.yaml").write_text("{}\n")
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("RAY_", "PYTHONPATH"))}
    return inherited | {
        "HOME": str(home),
        # Otherwise Ray finds its own address with a socket towards a public DNS server.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
        # Ray reports once that reporting is off. Without a URL, that fails before any socket.
        "RAY_USAGE_STATS_REPORT_URL": "nowhere",
        "RAY_AUTH_MODE": "disabled",
    }


def main():
    from ray.cluster_utils import Cluster

    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as folder:
        os.environ["RAY_TMPDIR"] = folder
        node = {
            "node_ip_address": LOOPBACK,
            "num_cpus": 1,
            "num_gpus": 0,
            "resources": {"TPU": 0},  # a node that finds a TPU asks a metadata service about it
            "include_dashboard": False,
            "object_store_memory": 80 * 2**20,
        }
        cluster = Cluster(enable_token_auth=False)
        try:
            cluster.add_node(dashboard_host=LOOPBACK, no_monitor=True, **node)
            cluster.add_node(**node | {"num_gpus": 1})  # only a number, which tasks can reserve
            print(cluster.address, flush=True)
            sys.stdin.read()
        finally:
            cluster.shutdown()


if __name__ == "__main__":
    main()
