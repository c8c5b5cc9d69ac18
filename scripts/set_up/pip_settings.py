"""uv reads none of pip's configuration, so it is told where pip would download from, and whom pip would trust."""

import ast
import os
import re
import subprocess
from pathlib import Path

_SECTIONS = ("global", "install", ":env:")  # each overrides those before it
_VARIABLES = {
    "index-url": "UV_DEFAULT_INDEX",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "client-cert": "SSL_CLIENT_CERT",
    "proxy": "HTTPS_PROXY",
}


def uv_settings(python: str) -> dict[str, str]:
    """As environment variables, so that a password in a URL gets into no log."""
    pip = _pip_settings(python)
    if bundle := os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE"):
        pip.setdefault("cert", bundle)
    uv = {variable: " ".join(pip[name].split()) for name, variable in _VARIABLES.items() if name in pip}
    # pip passes over a folder that is not there, and uv would stop.
    if links := [link for link in pip.get("find-links", "").split() if "://" in link or Path(link).exists()]:
        uv["UV_FIND_LINKS"] = ",".join(links)
    if "extra-index-url" in pip:
        uv["UV_INDEX_STRATEGY"] = "unsafe-best-match"  # as pip does, it looks in every index
    if pip.get("no-index", "").lower() in ("1", "true", "yes", "on"):
        uv["UV_DEFAULT_INDEX"] = Path(__file__).parent.as_uri()  # as an index, this folder is empty
    if seconds := pip.get("timeout") or pip.get("default-timeout"):
        uv["UV_HTTP_TIMEOUT"] = f"{float(seconds):.0f}"
    return uv | {"UV_SYSTEM_CERTS": "true"}


def _pip_settings(python: str) -> dict[str, str]:
    # Where pip is set to be quiet, it would list nothing.
    ask = [python, "-m", "pip", "config", "list", "-vvv"]
    listed = subprocess.run(ask, capture_output=True, text=True, check=True).stdout
    return {
        name: ast.literal_eval(value)
        for section in _SECTIONS
        for name, value in re.findall(rf"^{section}\.([\w-]+)=(.+)", listed, re.MULTILINE)
        if value != "''"
    }
