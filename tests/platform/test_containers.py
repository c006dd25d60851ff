"""The compose file and the Kubernetes manifests, as far as they can be tried without an engine."""

import json
import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import kubernetes_validate
import numpy as np
import pytest
import yaml

from shapewise import Client
from shapewise.cli.main import parser
from shapewise_core.contract.operations import QUEUES, service_names
from shapewise_core.errors import UnauthenticatedError
from shapewise_core.media.images import encode_png
from shapewise_core.settings import Settings
from support.programs import program
from support.server import eventually, free_port
from support.solids import creature, exported

ROOT = Path(__file__).parents[2]
SECRETS = {"SHAPEWISE_API_KEYS": "compose-key", "REDIS_PASSWORD": "compose-password"}
KNOWN_SETTINGS = {f"SHAPEWISE_{name.upper()}" for name in Settings.model_fields}


def compose(*overlays, **variables):
    files = [f"--file={name}" for name in ("docker-compose.yml", *overlays)]
    command = [program("docker-compose"), "--env-file=/dev/null", *files, "config", "--format=json"]
    return subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True)


def containers(*overlays, **variables):
    done = compose(*overlays, **SECRETS, **variables)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["services"]


def test_compose_runs_every_part_and_publishes_only_the_gateway():
    parts = containers("deploy/compose.tls.yml", TLS_CERTIFICATE="a.pem", TLS_KEY="b.pem")
    workers = [f"{queue}-worker" for queue in QUEUES]
    assert set(parts) == {"gateway", "cache", "queue", *service_names(), *workers}
    assert [name for name, part in parts.items() if "ports" in part] == ["gateway"]
    for part in parts.values():
        assert {"healthcheck", "restart"} <= part.keys()
        assert {n for n in part["environment"] if n.startswith("SHAPEWISE_")} <= KNOWN_SETTINGS


@pytest.mark.parametrize("missing", SECRETS)
def test_compose_has_no_default_secret(missing):
    done = compose(**SECRETS | {missing: ""})
    assert (done.returncode != 0, missing in done.stderr) == (True, True)


class Uncontained:
    """A container's command as a process, with a folder and a loopback port for its own."""

    def __init__(self, name, container, ports, folder):
        def moved(text):
            text = re.sub(r"([a-z-]+):(6379|50051)", lambda m: f"127.0.0.1:{ports[m[1]]}", text)
            return re.sub(r"[0-9.]+:50051", f"127.0.0.1:{ports[name]}", text).replace(
                "0.0.0.0", "127.0.0.1"
            )

        self.folder = folder / name
        self.folder.mkdir()
        self.command = list(map(moved, container["command"]))
        self.check = list(map(moved, container["healthcheck"]["test"][1:]))
        if self.command[0] == "redis-server":
            self.command += ["--bind", "127.0.0.1", "--port", str(ports[name])]
            self.check[1:1] = ["-p", str(ports[name])]
        self.environment = {
            **os.environ,
            **{key: moved(value) for key, value in container["environment"].items() if value},
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "SHAPEWISE_DATA_DIR": str(self.folder),
            "SHAPEWISE_PORT": str(ports[name]),
            "SHAPEWISE_GRPC_PORT": str(free_port()),
        }

    def start(self, stack):
        place = {"cwd": self.folder, "env": self.environment}
        self.process = stack.enter_context(subprocess.Popen(self.command, **place))
        stack.callback(self.process.terminate)

    def healthy(self):
        return not subprocess.run(self.check, env=self.environment, capture_output=True).returncode


@pytest.mark.timeout(900)
def test_the_compose_files_own_commands_make_a_working_whole(tmp_path, s3, server):
    """`server` has compiled the kernels, as the image's build would."""
    program("redis-server")
    described = containers(SHAPEWISE_STORE_URL=s3.new_url(), **s3.environment)
    ports = {name: free_port() for name in described}
    parts = {name: Uncontained(name, each, ports, tmp_path) for name, each in described.items()}
    kinds = [parts[name] for name in ("gateway", "boundary", "short-worker", "queue")]
    assert not any(part.healthy() for part in kinds)
    url = f"http://127.0.0.1:{ports['gateway']}"

    with ExitStack() as stack:
        for name in sorted(parts, key=lambda name: name not in ("cache", "queue")):
            parts[name].start(stack)
        eventually(lambda: server.http.get(f"{url}/readyz").is_success, 300)
        assert all(part.healthy() for part in parts.values())
        with Client(url) as stranger, pytest.raises(UnauthenticatedError):
            stranger.jobs.list()
        without_password = subprocess.run(parts["queue"].check, capture_output=True, text=True)
        assert "NOAUTH" in without_password.stderr

        with Client(url, api_key=SECRETS["SHAPEWISE_API_KEYS"]) as client:
            for service in service_names():
                client.models.list(service)
            photo = encode_png(np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8))
            job = client.boundary.detect.submit(photo)
            assert job.result().strength == client.boundary.detect(photo).strength
            (mesh := tmp_path / "part.obj").write_bytes(exported(creature(), "obj"))
            client.mesh_retrieval.add("parts", mesh)
            assert client.mesh_retrieval.search("parts", mesh).matches[0].id == "part.obj"
    assert not list(tmp_path.glob("*/store"))


@pytest.fixture(scope="module")
def manifests():
    command = [program("kustomize"), "build", ROOT / "deploy" / "kubernetes"]
    return list(yaml.safe_load_all(subprocess.check_output(command)))


def of_kind(manifests, *kinds):
    return [manifest for manifest in manifests if manifest["kind"] in kinds]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # The validator's own.
def test_the_manifests_fit_the_kubernetes_schemas(manifests):
    for manifest in {manifest["kind"]: manifest for manifest in manifests}.values():
        kubernetes_validate.validate(manifest, "1.32", strict=True)
    for manifest in of_kind(manifests, "Deployment"):
        kubernetes_validate.validate(manifest, "1.32", strict=True)


def test_the_gateway_reaches_a_scaled_host_for_each_service(manifests):
    [settings] = of_kind(manifests, "ConfigMap")
    addresses = json.loads(settings["data"]["SHAPEWISE_SERVICE_ADDRESSES"])
    services = {each["metadata"]["name"]: each["spec"] for each in of_kind(manifests, "Service")}
    scaled = {
        each["spec"]["scaleTargetRef"]["name"]
        for each in of_kind(manifests, "HorizontalPodAutoscaler")
    }
    assert set(addresses) == set(service_names())
    assert scaled == {each["metadata"]["name"] for each in of_kind(manifests, "Deployment")} - {
        "cache"
    }
    for name, address in addresses.items():
        service = services[address.removesuffix(":50051")]
        assert (service["selector"]["shapewise/part"], service["clusterIP"]) == (name, "None")


def test_each_pod_is_probed_bounded_unprivileged_and_runs_a_real_command(manifests):
    for workload in of_kind(manifests, "Deployment", "StatefulSet"):
        pod = workload["spec"]["template"]
        [container] = pod["spec"]["containers"]
        assert pod["spec"]["securityContext"]["runAsNonRoot"]
        assert container["livenessProbe"]
        assert container["resources"]["limits"]["memory"]
        assert {e["name"] for e in container["env"] if "SHAPEWISE" in e["name"]} <= KNOWN_SETTINGS
        if container["command"][0] == "shapewise":
            part = pod["metadata"]["labels"].get("shapewise/part", "")
            parser().parse_args(word.replace("$(PART)", part) for word in container["command"][1:])
