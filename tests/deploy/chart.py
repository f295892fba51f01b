"""Rendering the chart, and the part of a kubelet's work that turns a container into a process."""

import base64
import re
from pathlib import Path

import helm_python
import yaml

CHART = Path(__file__).parents[2] / "helm"


class Release:
    def __init__(self, values, name="games"):
        with helm_python.Chart.load(CHART) as chart:
            chart.validate_schema(values)
            files = chart.render(values, name=name, namespace="tables")
        self.notes = files.pop("dicehall/templates/NOTES.txt")
        self.manifests = [one for text in files.values() for one in yaml.safe_load_all(text) if one]

    def get_manifests(self, kind):
        return [manifest for manifest in self.manifests if manifest["kind"] == kind]

    def get_manifest(self, kind):
        [manifest] = self.get_manifests(kind)
        return manifest

    def get_pod(self, kind):
        return self.get_manifest(kind) if kind == "Pod" else self.get_manifest(kind)["spec"]["template"]

    def get_container(self, kind):
        [container] = self.get_pod(kind)["spec"]["containers"]
        return container

    def get_environment(self, kind, secrets=None):
        """A container's variables, given the operator's own Secrets as {name: {key: text}}."""
        secrets = dict(secrets or {})
        for secret in self.get_manifests("Secret"):
            texts = {key: base64.b64decode(value).decode() for key, value in secret["data"].items()}
            secrets[secret["metadata"]["name"]] = texts

        def resolve_value(variable):
            source = variable.get("valueFrom", {}).get("secretKeyRef")
            return secrets[source["name"]][source["key"]] if source else variable["value"]

        return {
            variable["name"]: resolve_value(variable) for variable in self.get_container(kind).get("env", ())
        }

    def get_command(self, kind, entrypoint=(), secrets=None):
        container, variables = self.get_container(kind), self.get_environment(kind, secrets)
        words = [*container.get("command", entrypoint), *container["args"]]
        return [re.sub(r"\$\((\w+)\)", lambda match: variables[match[1]], word) for word in words]
