"""deploy/, as far as it can be checked without running containers."""

import json
import secrets
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from tertulia_gateway.access.certificate import Certificate
from tertulia_gateway.catalogue import PARTS
from tertulia_gateway.settings import ServerSettings, load_config
from tests.servers import free_port, program

DEPLOY = Path(__file__).parents[3] / "deploy"


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def check_wiring(processes):
    """Each part runs in one kind of process, and the gateway knows which."""
    served = {
        part: f"{name}:7600"
        for name, (arguments, _) in processes.items()
        for part in arguments[arguments.index("--only") + 1].split(",")
    }
    assert served.keys() == PARTS
    _, environment = processes["gateway"]
    for part in PARTS - {"gateway"}:
        assert environment[f"TERTULIA_SERVICES__{part.upper()}"] == served[part]


@pytest.fixture
def kubectl(registry, tmp_path):
    """Talks to a new Kubernetes API server, which has no nodes."""
    keys = registry.config.data
    keys.mkdir()
    registry.get(Certificate)
    pem, key, token, port = (
        keys / "certificate.pem",
        keys / "key.pem",
        secrets.token_hex(),
        free_port(),
    )
    (tmp_path / "tokens.csv").write_text(f"{token},admin,1,system:masters\n")
    (tmp_path / "kubeconfig").touch()
    clients, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    etcd = {
        "data-dir": tmp_path / "etcd",
        "listen-client-urls": clients,
        "advertise-client-urls": clients,
        "listen-peer-urls": peers,
        "initial-advertise-peer-urls": peers,
        "initial-cluster": f"default={peers}",
    }
    api = {
        "etcd-servers": clients,
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "endpoint-reconciler-type": "none",
        "secure-port": port,
        "tls-cert-file": pem,
        "tls-private-key-file": key,
        "token-auth-file": tmp_path / "tokens.csv",
        "service-account-key-file": pem,
        "service-account-signing-key-file": key,
        "service-account-issuer": f"https://127.0.0.1:{port}",
        "service-cluster-ip-range": "10.96.0.0/24",
    }
    client = [program("kubectl"), f"--server=https://127.0.0.1:{port}", f"--token={token}"]
    client += [f"--certificate-authority={pem}", f"--cache-dir={tmp_path / 'cache'}"]
    client += [f"--kubeconfig={tmp_path / 'kubeconfig'}"]
    with ExitStack() as stack:
        for name, options in (("etcd", etcd), ("kube-apiserver", api)):
            command = [program(name), *(f"--{flag}={value}" for flag, value in options.items())]
            log = stack.enter_context((tmp_path / f"{name}.log").open("w"))
            server = stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
            stack.callback(server.kill)
        while run(*client, "get", "--raw", "/readyz").returncode:
            assert server.poll() is None, (tmp_path / "kube-apiserver.log").read_text()[-2000:]
            time.sleep(1)
        yield lambda *arguments: run(*client, *arguments)


def test_a_real_api_server_takes_the_manifests_without_a_warning(kubectl):
    applied = kubectl("apply", "--validate=strict", "--kustomize", DEPLOY / "kubernetes")
    assert (applied.returncode, applied.stderr) == (0, "")
    listing = json.loads(kubectl("get", "deployments", "-n", "tertulia", "-o", "json").stdout)
    processes = {}
    for deployment in listing["items"]:
        pod = deployment["spec"]["template"]["spec"]
        [container] = pod["containers"]
        assert {"readinessProbe", "livenessProbe"} <= container.keys()
        assert container["resources"]["limits"].keys() == {"cpu", "memory"}
        [configuration] = [v["configMap"]["name"] for v in pod["volumes"] if "configMap" in v]
        assert f"configmap/{configuration} created" in applied.stdout
        if container["image"] == "tertulia:0.1.0":
            environment = {each["name"]: each["value"] for each in container["env"]}
            processes[deployment["metadata"]["name"]] = container["args"], environment
    check_wiring(processes)


def test_compose_accepts_its_file():
    done = run(program("docker-compose"), "-f", DEPLOY / "compose.yaml", "config", "--format=json")
    assert (done.returncode, done.stderr) == (0, "")
    services = json.loads(done.stdout)["services"]
    services["gateway"] = services["gateway-1"]
    names = "gateway", "models", "store"
    check_wiring({n: (services[n]["command"], services[n]["environment"]) for n in names})


def test_the_configuration_files_are_sound(registry, tmp_path):
    config = load_config(tmp_path, DEPLOY / "kubernetes/tertulia.toml")
    assert config.section("server", ServerSettings).mutual_tls
    registry.config.data.mkdir()
    registry.get(Certificate)
    text = (DEPLOY / "kubernetes/nats.conf").read_text()
    (tmp_path / "nats.conf").write_text(text.replace("/access", str(registry.config.data)))
    checked = run(program("nats-server"), "-t", "--config", tmp_path / "nats.conf")
    assert checked.returncode == 0, checked.stderr
