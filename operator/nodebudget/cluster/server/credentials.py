"""What a request to the API server needs, kept current: its address, the TLS context and the token."""

import asyncio
import ssl
from pathlib import Path
from time import monotonic

from kubernetes import config
from kubernetes.client import Configuration

from nodebudget.cluster.server.errors import ClusterError
from nodebudget.cluster.server.kubeconfig import Kubeconfig, plugin_checked
from nodebudget.cluster.server.setback import Setback

REFRESH_SECONDS = 30
RELOAD_SECONDS = 2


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
        self._kubeconfig = Kubeconfig(kubeconfig, context)
        self._settings = self._kubeconfig.load()
        self._lock, self._renewal = asyncio.Lock(), Setback("renew the credentials")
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
                # Either may run a plugin, which must not hold up the event loop.
                if reload:
                    settings = await asyncio.to_thread(self._kubeconfig.load)
                else:
                    settings = await asyncio.to_thread(_with_fresh_token, self._settings)
                if settings.host == self.server:  # never send another cluster's token to this one
                    self._adopt(settings)
            except ClusterError as error:
                self._renewal.report(error)
            except (config.ConfigException, OSError):
                self._renewal.report(ClusterError("the token or certificate file cannot be read"))
            if reload:
                self._loaded = monotonic()

    def _adopt(self, settings: Configuration) -> None:
        header: str | None = next(map(str.strip, settings.api_key.values()), None)
        if header and not header.isprintable():
            raise ClusterError("the token has a line break or control character in it: check the kubeconfig")
        if settings.cert_file:
            self.tls.load_cert_chain(settings.cert_file, settings.key_file)
        self._settings, self._header = settings, header


def _with_fresh_token(settings: Configuration) -> Configuration:
    """The loader's hook reads a rotated token, or runs a plugin whose token is about to expire."""
    with plugin_checked():
        settings.auth_settings()
    return settings
