"""The tab's API, loaded from an installed plugin as Hermes loads it."""

import importlib.util
import json

from fastapi import FastAPI
from fastapi.testclient import TestClient


class Api:
    def __init__(self, home):
        self.folder = home.path / "plugins" / "hermes-lens"
        spec = importlib.util.spec_from_file_location("api", self.folder / "dashboard" / "api.py")
        self.module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(self.module)
        app = FastAPI()
        app.include_router(self.module.router)
        self.client, self.waits = TestClient(app), []

    def ask(self, method, path, **request):
        while "waiting" in (answer := self.client.request(method, path, **request).json()):
            self.waits.append(answer["waiting"])
        return answer

    def data(self, part, **choice):
        return self.ask("GET", "/data", params={"part": part, **choice})

    def mark(self, verb, id):
        return self.ask("POST", "/mark", json={"verb": verb, "id": id})

    def link_to(self, *command):
        link = json.loads((self.folder / "lens.json").read_bytes())
        (self.folder / "lens.json").write_text(json.dumps(link | {"command": command}))
