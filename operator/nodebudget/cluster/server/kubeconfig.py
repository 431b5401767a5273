"""Finds and loads a kubeconfig as kubectl does, where the kubernetes package's loader would differ."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import yaml
from kubernetes import config
from kubernetes.client import Configuration
from kubernetes.client.rest import should_bypass_proxies

from nodebudget.cluster.server.errors import ClusterError

_SERVER = re.compile(r"https?://[^\s@/]+(/\S*)?")
_NEVER_PROXIED = "localhost,127.0.0.0/8,::1"


class Kubeconfig:
    """With no file at all, it stands for the pod's service account. Every failure is a ClusterError."""

    def __init__(self, path: str | Path | None, context: str | None) -> None:
        named = str(path or os.environ.get("KUBECONFIG", ""))
        wanted = named or "~/.kube/config"
        # Path.expanduser raises for a user who has no home, as in the image.
        paths = (Path(os.path.expanduser(each)) for each in wanted.split(os.pathsep))  # noqa: PTH111
        self._files, self._context = [each for each in paths if each.is_file()], context
        self._source = os.pathsep.join(map(str, self._files))
        if not self._files and (named or context or "KUBERNETES_SERVICE_HOST" not in os.environ):
            raise ClusterError(f"no kubeconfig at {wanted}: pass --kubeconfig or set KUBECONFIG")

    def load(self) -> Configuration:
        """Reads the files anew, and runs the user's plugin."""
        settings = Configuration(host="", proxy="")
        with plugin_checked():
            try:
                if self._files:
                    self._load_files(settings)
                else:
                    config.load_incluster_config(settings)  # type: ignore[no-untyped-call]
            except Exception as error:  # The loader raises whatever a malformed file makes it trip over.
                raise ClusterError(self._explain(error)) from None
        if not _SERVER.fullmatch(settings.host):
            raise ClusterError(f"the server in the kubeconfig {self._source} must be https://HOST[:PORT]")
        settings.proxy = settings.proxy or _proxy_from_variables(settings.host)
        return settings

    def _load_files(self, settings: Configuration) -> None:
        """The loader would refuse an empty file, and take the last file's context, not the first one's."""
        filled = {str(file): body for file in self._files if (body := yaml.safe_load(file.read_bytes()))}
        contexts = (body.get("current-context") for body in filled.values())
        self._context = self._context or next(filter(None, contexts), None)
        config.load_kube_config(os.pathsep.join(filled), self._context, settings)  # type: ignore[no-untyped-call]

    def _explain(self, error: Exception) -> str:
        """The loader's own messages can quote a user's entry, token and all, so they are never shown."""
        source = self._source
        if not source:
            return (
                "the pod has no service account token: set automountServiceAccountToken, or pass --kubeconfig"
            )
        if isinstance(error, OSError):
            return f"cannot read {error.filename or source}: {error.strerror}"
        if str(error).startswith("File does not exist: "):
            return f"the kubeconfig {source} names a missing file: {str(error).partition(': ')[2]}"
        if isinstance(error, config.ConfigException) and "context" in str(error):
            wanted = f"no usable context {self._context!r}" if self._context else "no current context"
            return f"the kubeconfig {source} has {wanted}: pass --context (see kubectl config get-contexts)"
        return f"{source} is not a valid kubeconfig: check it with kubectl config view"


@contextmanager
def plugin_checked() -> Iterator[None]:
    """When a plugin fails, the loader logs its output to the root logger, and goes on with no credentials."""
    complaints: list[logging.LogRecord] = []
    withhold = complaints.append  # A filter that returns None drops the record.
    logging.root.addFilter(withhold)  # type: ignore[arg-type]
    try:
        yield
    finally:
        logging.root.removeFilter(withhold)  # type: ignore[arg-type]
    if complaints:
        missing = re.fullmatch(r"\[Errno 2\] .*: ('.*')", complaints[0].getMessage())
        cause = f"{missing[1]} is not installed" if missing else "failed: run kubectl get nodes to see why"
        raise ClusterError(f"the kubeconfig's credential plugin {cause}")


def _proxy_from_variables(server: str) -> str | None:
    """The loader reads HTTPS_PROXY and NO_PROXY, but leaves it to its own client to apply the second."""
    variables = Configuration(host=server)
    exempt = should_bypass_proxies(server, f"{_NEVER_PROXIED},{variables.no_proxy or ''}")
    return None if exempt else variables.proxy
