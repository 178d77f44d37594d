"""What the ARM and reference data have in common: a bearer token, and messages that quote nothing from the network."""

from dfo_arm.settings import Endpoint
from dfo_common.http import Call, Http, NoReplyError, Reply, new_client


class Caller:
    def __init__(self, endpoint: Endpoint, max_bytes: int) -> None:
        client = new_client(endpoint.url, endpoint.ca_file, endpoint.PREFIX)
        self._http = Http(client, endpoint.url, endpoint.timeout_seconds)
        self._max_bytes = max_bytes
        login = {"Authorization": f"Bearer {endpoint.token}"} if endpoint.token else {}
        self._headers = {"Accept-Encoding": "identity", **login}

    def send(self, method: str, path: str, xml: bytes | None = None) -> Reply:
        call = Call(name=f"{method} {path}", method=method, path=path, body=xml, max_bytes=self._max_bytes)
        return self._http.send(call, self._headers | ({"Content-Type": "application/xml"} if xml else {}))

    def close(self) -> None:
        self._http.client.close()


def lack_of_reply(error: NoReplyError) -> str:
    return f"no {'whole reply' if error.was_sent else 'connection'} ({error.kind})"
