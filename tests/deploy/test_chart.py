"""The Helm chart: linted, rendered, validated, and run as processes."""

import json
import os
import subprocess
import sys
from importlib.metadata import version

import helm_python
import httpx2
import kubernetes_validate
import pytest
import yaml

from dicehall.settings import Settings
from tests.deploy.chart import CHART, Release
from tests.deploy.custom_resources import CUSTOM_KINDS, find_validation_errors
from tests.support.processes import Process, find_free_port, wait_until
from tests.support.rooms import MemberClient

pytestmark = pytest.mark.slow

EXTERNAL = {"redis": {"url": "rediss://dice:secret@redis.example:6380"}}
BUNDLED = {"redis": {"bundled": {"enabled": True}, "password": "a/b+c@d=$&# e"}}
INGRESS = {"ingress": {"enabled": True, "host": "dice.example", "className": "nginx", "tlsSecret": "tls"}}
EVERYTHING = {
    "image": {"repository": "registry.example/dicehall", "tag": "1", "pullSecrets": ["pull"]},
    "redis": {
        "urlSecret": {"name": "mine"},
        "passwordSecret": {"name": "mine", "key": "pw"},
        "tlsSecret": "ca",
    },
    "apiKeysSecret": {"name": "mine"},
    "applicationsSecret": {"name": "mine"},
    "settings": {"log_bytes": 100_000_000, "access_log": False, "shutdown_seconds": 100},
    "service": {"type": "LoadBalancer", "port": 8080, "annotations": {"a": "b"}},
    "httpRoute": {"enabled": True, "parentRefs": [{"name": "gateway"}], "hostnames": ["dice.example"]},
    "autoscaling": {"enabled": True},
    "disruptionBudget": {"maxUnavailable": "25%"},
    "networkPolicy": {"from": [{"namespaceSelector": {"matchLabels": {"role": "gateway"}}}]},
    "serviceMonitor": {"enabled": True, "labels": {"release": "prometheus"}},
    "nodeSelector": {"pool": "games"},
    "tolerations": [{"key": "games", "operator": "Exists"}],
    "podAnnotations": {"a": "b"},
    "extraEnv": [{"name": "TZ", "value": "UTC"}],
}
SETS = {"external": EXTERNAL, "bundled": BUNDLED | INGRESS, "everything": EVERYTHING}
OWN_SECRETS = {
    "mine": {"redis-url": "redis://redis.example", "pw": "secret", "api-keys": "k" * 16, "applications": "[]"}
}


@pytest.fixture(params=SETS)
def values(request):
    return SETS[request.param]


def test_chart_passes_helm_lint(values):
    report = helm_python.lint(CHART, values, strict=True, kube_version="1.30.0")
    assert [message for message in report["messages"] if "icon is recommended" not in str(message)] == []


@pytest.mark.parametrize("kubernetes", ["1.30", "1.37"])
def test_manifests_are_strictly_valid(values, kubernetes):
    for manifest in Release(values, name="a" * 53).manifests:
        assert len(manifest["metadata"]["name"]) <= 52
        if manifest["kind"] not in CUSTOM_KINDS:
            assert kubernetes_validate.validate(manifest, kubernetes, strict=True) == kubernetes


@pytest.mark.parametrize("kind", CUSTOM_KINDS)
def test_custom_resources_are_strictly_valid(kind, tmp_path):
    assert find_validation_errors(Release(EVERYTHING).get_manifest(kind), tmp_path) is None


@pytest.mark.parametrize(
    ("mistake", "words"), [({"intervall": "30s"}, "intervall"), ({"interval": "30"}, "must match")]
)
def test_invalid_custom_resource_fails_validation(mistake, words, tmp_path):
    monitor = Release(EVERYTHING).get_manifest("ServiceMonitor")
    monitor["spec"]["endpoints"][0] |= mistake
    assert words in find_validation_errors(monitor, tmp_path)


def test_each_render_is_the_same_and_keeps_secrets_in_the_secret(values):
    release = Release(values)
    assert release.manifests == Release(values).manifests
    others = json.dumps([manifest for manifest in release.manifests if manifest["kind"] != "Secret"])
    assert "dice:secret" not in others + release.notes
    assert BUNDLED["redis"]["password"] not in others + release.notes


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet", "Pod"])
def test_pods_meet_the_restricted_standard(kind):
    release = Release(BUNDLED)
    pod, container = release.get_pod(kind)["spec"], release.get_container(kind)["securityContext"]
    assert (pod["enableServiceLinks"], pod["automountServiceAccountToken"]) == (False, False)
    assert pod["securityContext"]["runAsNonRoot"]
    assert pod["securityContext"]["seccompProfile"] == {"type": "RuntimeDefault"}
    assert (container["allowPrivilegeEscalation"], container["capabilities"]) == (False, {"drop": ["ALL"]})


def test_selectors_match_only_the_intended_pods():
    release = Release(BUNDLED | {"serviceMonitor": {"enabled": True}})

    def get_selected(selector):
        labels = {
            kind: release.get_pod(kind)["metadata"]["labels"] for kind in ("Deployment", "StatefulSet", "Pod")
        }
        return [kind for kind in labels if selector.items() <= labels[kind].items()]

    services = {
        one["metadata"]["name"]: get_selected(one["spec"]["selector"])
        for one in release.get_manifests("Service")
    }
    assert services == {
        "games-dicehall": ["Deployment"],
        "games-dicehall-metrics": ["Deployment"],
        "games-dicehall-redis": ["StatefulSet"],
    }
    assert get_selected(release.get_manifest("PodDisruptionBudget")["spec"]["selector"]["matchLabels"]) == [
        "Deployment"
    ]
    to_redis = release.get_manifests("NetworkPolicy")[1]["spec"]
    assert get_selected(to_redis["podSelector"]["matchLabels"]) == ["StatefulSet"]
    assert get_selected(to_redis["ingress"][0]["from"][0]["podSelector"]["matchLabels"]) == ["Deployment"]
    watched = release.get_manifest("ServiceMonitor")["spec"]["selector"]["matchLabels"].items()
    [metrics] = [
        one for one in release.get_manifests("Service") if watched <= one["metadata"]["labels"].items()
    ]
    assert metrics["spec"]["clusterIP"] == "None"


def test_applications_reach_the_service_only_through_the_secret():
    application = {"name": "bot", "secret": ["s" * 16, 't"$' * 8], "daily_storage_bytes": 10**11}
    release = Release(EXTERNAL | {"applications": [application]})
    [parsed] = Settings(
        applications=release.get_environment("Deployment")["DICEHALL_APPLICATIONS"]
    ).applications
    assert (parsed.secrets, parsed.daily_storage_bytes) == (application["secret"], 10**11)
    assert "s" * 16 not in json.dumps(release.get_manifest("Deployment"))


def test_values_reach_the_manifests():
    release = Release(EVERYTHING)
    variables = release.get_environment("Deployment", OWN_SECRETS)
    assert (variables["DICEHALL_LOG_BYTES"], variables["DICEHALL_ACCESS_LOG"]) == ("100000000", "false")
    assert (variables["DICEHALL_REDIS_PASSWORD"], variables["TZ"]) == ("secret", "UTC")
    assert release.get_manifests("Secret") == []
    assert "replicas" not in release.get_manifest("Deployment")["spec"]
    pause = release.get_container("Deployment")["lifecycle"]["preStop"]["sleep"]["seconds"]
    assert release.get_pod("Deployment")["spec"]["terminationGracePeriodSeconds"] > pause + 100
    assert release.get_manifest("HTTPRoute")["spec"]["rules"] == [
        {"backendRefs": [{"name": "games-dicehall", "port": 8080}]}
    ]


def test_http_route_has_timeouts_only_if_they_are_set(tmp_path):
    route = Release(
        EVERYTHING | {"httpRoute": EVERYTHING["httpRoute"] | {"requestTimeout": "0s"}}
    ).get_manifest("HTTPRoute")
    assert route["spec"]["rules"][0]["timeouts"] == {"request": "0s"}
    assert find_validation_errors(route, tmp_path) is None


def test_ingress_has_only_the_annotations_that_are_set():
    assert "annotations" not in Release(BUNDLED | INGRESS).get_manifest("Ingress")["metadata"]
    annotated = {"ingress": INGRESS["ingress"] | {"annotations": {"a": "b"}}}
    assert Release(BUNDLED | annotated).get_manifest("Ingress")["metadata"]["annotations"] == {"a": "b"}


def test_bundled_redis_allows_data_loss_only_with_everysec():
    name = "DICEHALL_REDIS_ALLOW_DATA_LOSS"
    everysec = {"redis": BUNDLED["redis"] | {"bundled": {"enabled": True, "appendfsync": "everysec"}}}
    assert name not in Release(BUNDLED).get_environment("Deployment")
    assert Release(everysec).get_environment("Deployment")[name] == "true"


def test_forwarded_addresses_count_only_behind_a_proxy():
    assert "DICEHALL_TRUSTED_PROXIES" not in Release(EXTERNAL).get_environment("Deployment")
    assert (
        "10.0.0.0/8" in Release(EXTERNAL | INGRESS).get_environment("Deployment")["DICEHALL_TRUSTED_PROXIES"]
    )


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({}, "needs one Redis"),
        ({"redis": EXTERNAL["redis"] | BUNDLED["redis"]}, "needs one Redis"),
        ({"redis": EXTERNAL["redis"] | {"urlSecret": {"name": "mine"}}}, "Keep one"),
        ({"redis": {"bundled": {"enabled": True}}}, "needs a password"),
        (EXTERNAL | {"ingress": {"enabled": True}}, "ingress.host"),
        (EXTERNAL | {"httpRoute": {"enabled": True}}, "parentRefs"),
        (EXTERNAL | {"settings": {"rate_limt": 5}}, "rate_limt"),
        (EXTERNAL | {"serviceMonitor": {"interval": "30 seconds"}}, "serviceMonitor/interval"),
    ],
)
def test_bad_values_are_refused_with_the_reason(values, words):
    with pytest.raises(helm_python.HelmError, match=words):
        Release(values)


def test_chart_matches_the_service_version_and_settings():
    schema = json.loads((CHART / "values.schema.json").read_text())
    assert schema["properties"]["settings"]["properties"].keys() <= Settings.model_fields.keys()
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == version("dicehall")


def test_the_rendered_containers_work_together(tmp_path):
    # Each address and path is moved to this machine's loopback, where the test plays the ingress.
    settings = {"host": "127.0.0.1", "rate_limit": 1_000_000}
    release = Release(BUNDLED | INGRESS | {"settings": settings, "proxyNetworks": ["127.0.0.1"]})
    port, metrics_port, redis_port = find_free_port(), find_free_port(), find_free_port()
    command = [str(tmp_path) if word == "/data" else word for word in release.get_command("StatefulSet")]
    redis = Process([*command, "--bind", "127.0.0.1", "--port", str(redis_port)], redis_port, tmp_path)
    variables = release.get_environment("Deployment")
    assert variables["DICEHALL_REDIS_URL"] == "redis://games-dicehall-redis:6379"
    variables |= {
        "DICEHALL_REDIS_URL": f"redis://127.0.0.1:{redis_port}",
        "DICEHALL_PORT": str(port),
        "DICEHALL_METRICS_PORT": str(metrics_port),
    }
    command = release.get_command("Deployment", [sys.executable, "-m", "dicehall"])
    container = release.get_container("Deployment")

    def run_chart_test():
        _, *script, _ = release.get_command("Pod")
        return subprocess.run([sys.executable, *script, f"127.0.0.1:{port}"], check=False).returncode == 0

    def is_redis_ready():
        *shell, probe = release.get_container("StatefulSet")["readinessProbe"]["exec"]["command"]
        probe = probe.replace("redis-cli", f"redis-cli -p {redis_port}")
        env = os.environ | release.get_environment("StatefulSet")
        return subprocess.run([*shell, probe], env=env, check=False).returncode == 0

    def get_remaining_quota(address):
        reply = http.post("/v1/dice/roll", json={"expression": "d6"}, headers={"X-Forwarded-For": address})
        return reply.headers["RateLimit"].split(";r=")[1].split(";")[0]

    with (
        Process(command, port, tmp_path, variables),
        httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=30) as http,
    ):
        for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
            assert http.get(container[probe]["httpGet"]["path"]).status_code == 200
        assert not run_chart_test()
        with redis:
            wait_until(is_redis_ready)
            wait_until(run_chart_test)
            gm = MemberClient.create_room(http)
            roll = gm.roll()
            assert [get_remaining_quota(f"203.0.113.{n}") for n in (1, 2)] == ["999999", "999999"]
            assert http.get("/metrics").status_code == 404
            assert "dicehall_sockets" in http.get(f"http://127.0.0.1:{metrics_port}/metrics").text
            redis.kill()
            redis.start()
            wait_until(lambda: gm.call("GET").status_code == 200)
            assert gm.get_log()[-1] == roll
