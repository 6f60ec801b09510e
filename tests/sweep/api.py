"""A small client for the lab's API server, with a connection for each thread. kubectl is too slow for the sweep."""

import http.client
import json
import os
import ssl
import threading
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from edits import Json

METADATA_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"


class Refused(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"{status}: {message}")
        self.status = status


class Api:
    def __init__(self) -> None:
        config = Path(os.environ.get("KUBECONFIG", ""))
        if config.parts[-2:] != ("run", "kubeconfig"):
            raise SystemExit("the sweep writes to a cluster; run it in the lab, with hack/sweep.sh")
        self.tls = ssl.create_default_context(cafile=config.with_name("ca.crt"))
        self.tls.load_cert_chain(config.with_name("admin.crt"), config.with_name("admin.key"))
        self.local = threading.local()

    def call(
        self,
        method: str,
        path: str,
        body: Any = None,
        *,
        sends: str = "application/json",
        accepts: str = "application/json",
        **query: str,
    ) -> Json:
        headers = {"Content-Type": sends, "Accept": accepts, "User-Agent": "sweep"}
        request = (method, f"{path}?{urlencode(query)}", None if body is None else json.dumps(body).encode(), headers)
        if not hasattr(self.local, "connection"):
            self.local.connection = http.client.HTTPSConnection("127.0.0.1", 6443, context=self.tls, timeout=120)
        connection: http.client.HTTPSConnection = self.local.connection
        try:
            connection.request(*request)
            response = connection.getresponse()
        except (ConnectionError, ssl.SSLEOFError):
            # The server closes a connection that has been idle.
            connection.close()
            connection.request(*request)
            response = connection.getresponse()
        text = response.read().decode()
        if response.status >= 400:
            raise Refused(response.status, text[:400])
        answer: Json = json.loads(text)
        return answer

    def items(self, path: str, selector: str, accepts: str = "application/json") -> list[Json]:
        return self.call("GET", path, accepts=accepts, labelSelector=selector)["items"] or []
