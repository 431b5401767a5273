"""The only module that knows where credentials come from: a kubeconfig, or the pod's service account."""

import asyncio
import logging
import os
import ssl
from pathlib import Path
from time import monotonic

import yaml
from kubernetes import config
from kubernetes.client import Configuration

from nodebudget.cluster.server.errors import ClusterError

REFRESH_SECONDS = 30
RELOAD_SECONDS = 2

log = logging.getLogger(__name__)


def trusting(ca_file: str | Path | None, *, verify: bool) -> ssl.SSLContext:
    """Unlike the default context of Python 3.13, this accepts the older authorities of many clusters."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if not verify:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    elif ca_file:
        context.load_verify_locations(ca_file)
    else:
        context.load_default_certs()
    return context


class Credentials:
    """Raises ClusterError when there are none. Tokens are renewed as they expire or are rotated."""

    def __init__(self, kubeconfig: str | Path | None = None, context: str | None = None) -> None:
        self._files = _kubeconfig_files(kubeconfig, context)
        self._context = context
        self._settings = self._load()
        self._lock = asyncio.Lock()
        self._loaded = self._refreshed = monotonic()
        self.server: str = self._settings.host
        self.server_name: str | None = self._settings.tls_server_name
        self.proxy: str | None = self._settings.proxy
        self.ca_file: str | None = self._settings.ssl_ca_cert
        try:
            self.tls = trusting(self.ca_file, verify=self._settings.verify_ssl)
            self._adopt(self._settings)
        except OSError:
            raise ClusterError("a certificate or key in the kubeconfig is not valid PEM") from None

    async def authorization(self) -> str | None:
        """The value of the Authorization header."""
        if monotonic() - self._refreshed > REFRESH_SECONDS:
            await self._renew(reload=False)
        return self._header

    async def replace(self, refused: str | None) -> bool:
        """Reads the source again after a 401. Says whether another attempt could go differently."""
        await self._renew(reload=True)
        return self._header != refused or bool(self._settings.cert_file)

    async def _renew(self, *, reload: bool) -> None:
        async with self._lock:
            if reload and monotonic() - self._loaded < RELOAD_SECONDS:
                return
            self._refreshed = monotonic()
            try:
                settings = await asyncio.to_thread(self._load) if reload else self._settings
                # The loader's hook may run a plugin, which must not hold up the event loop.
                await asyncio.to_thread(settings.auth_settings)
                if settings.host == self.server:  # never send another cluster's token to this one
                    self._adopt(settings)
            except (ClusterError, config.ConfigException, OSError):
                log.debug("The credentials could not be read again; keeping the old ones")
            if reload:
                self._loaded = monotonic()

    def _adopt(self, settings: Configuration) -> None:
        if settings.cert_file:
            self.tls.load_cert_chain(settings.cert_file, settings.key_file)
        self._settings = settings
        self._header: str | None = next(map(str.strip, settings.api_key.values()), None)

    def _load(self) -> Configuration:
        settings = Configuration()
        source = os.pathsep.join(map(str, self._files))
        try:
            if self._files:
                self._context = self._context or _current_context(self._files)
                config.load_kube_config(source, self._context, settings)  # type: ignore[no-untyped-call]
            else:
                config.load_incluster_config(settings)  # type: ignore[no-untyped-call]
        except Exception as error:  # The loader raises whatever a malformed file makes it trip over.
            raise ClusterError(_explain(source, self._context, error)) from None
        return settings


def _kubeconfig_files(kubeconfig: str | Path | None, context: str | None) -> list[Path]:
    """As kubectl finds them. None at all stands for the pod's service account."""
    named = str(kubeconfig or os.environ.get("KUBECONFIG", ""))
    paths = (named or "~/.kube/config").split(os.pathsep)
    # Path.expanduser raises for a user who has no home, as in the image.
    files = [file for path in paths if (file := Path(os.path.expanduser(path))).is_file()]  # noqa: PTH111
    if files or (not named and not context and "KUBERNETES_SERVICE_HOST" in os.environ):
        return files
    raise ClusterError(f"no kubeconfig at {named or '~/.kube/config'}: pass --kubeconfig or set KUBECONFIG")


def _current_context(files: list[Path]) -> str | None:
    """kubectl takes the first file's, where the loader would take the last one's."""
    named = ((yaml.safe_load(file.read_bytes()) or {}).get("current-context") for file in files)
    return next(filter(None, named), None)


def _explain(source: str, context: str | None, error: Exception) -> str:
    """The loader's own messages can quote a user's entry, token and all, so they are never shown."""
    if not source:
        return "the pod has no service account token: set automountServiceAccountToken, or pass --kubeconfig"
    if isinstance(error, OSError):
        return f"cannot read {error.filename or source}: {error.strerror}"
    if str(error).startswith("File does not exist: "):
        return f"the kubeconfig {source} names a missing file: {str(error).partition(': ')[2]}"
    if isinstance(error, config.ConfigException) and "context" in str(error):
        wanted = f"no usable context {context!r}" if context else "no current context"
        return f"the kubeconfig {source} has {wanted}: pass --context (see kubectl config get-contexts)"
    return f"{source} is not a valid kubeconfig: check it with kubectl config view"
