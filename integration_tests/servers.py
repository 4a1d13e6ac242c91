"""A real `dbt-feature-store serve` process on loopback."""

import json
import os
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection

COMMAND = [sys.executable, "-m", "dbt_feature_store.cli"]


def strict_json(text):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(text, parse_constant=refuse)


class Server:
    def __init__(self, project, *options, token=""):
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.process = subprocess.Popen(
            [*COMMAND, "serve", "--project-dir", project.path, "--port", "0", *options],
            env=os.environ | {"DBT_FEATURE_STORE_TOKEN": token},
            stdout=subprocess.PIPE,
            text=True,
        )
        address, _, port = self.process.stdout.readline().rpartition(":")
        assert address == "Serving on http://127.0.0.1"
        self.port = int(port)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.communicate()

    def connect(self):
        return closing(HTTPConnection("127.0.0.1", self.port, timeout=30))

    def request(self, method, path, body=None, headers=()):
        """The status and the answer. A dict or list is sent as JSON, and anything else as it is."""
        body = json.dumps(body) if isinstance(body, dict | list) else body
        with self.connect() as connection:
            connection.request(
                method, path, body, {"Content-Type": "application/json"} | self.headers | dict(headers)
            )
            response = connection.getresponse()
            is_json = response.getheader("Content-Type") == "application/json"
            return response.status, (strict_json if is_json else str)(response.read().decode())

    def get(self, path):
        return self._answer("GET", path)

    def post(self, path, body=None):
        return self._answer("POST", path, body)

    def _answer(self, *request):
        status, answer = self.request(*request)
        assert status == 200, answer
        return answer
