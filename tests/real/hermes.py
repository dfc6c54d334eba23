"""A real Hermes with a scratch home, which can reach nothing but the scripted provider."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import yaml

from .provider import MODEL

INSIDE = Path(__file__).parent / "inside"
PATIENCE = 300  # seconds; only a hang takes this long
CRASHES_ON_EXIT = "0.22.2.post1"  # the fork at schema 31, now and then, when its work is done


class Hermes:
    def __init__(self, env, folder, provider):
        self.version, self.provider = env.name, provider
        self.python, self.command = env / "bin" / "python", env / "bin" / "hermes"
        self.home, self.work = folder / "home", folder / "work"
        self.refused_log = folder / "refused.log"
        self.work.mkdir(parents=True, exist_ok=True)
        self.environment = {
            "HOME": str(self.work),
            "HERMES_HOME": str(self.home),
            "PATH": os.pathsep.join([str(env / "bin"), os.defpath]),
            "TZ": "UTC",
            "LANG": "C.UTF-8",
            "PYTHONPATH": str(INSIDE),
            "PROVIDER_PORT": str(provider.server_port),
            "REFUSED_LOG": str(self.refused_log),
            "HERMES_DISABLE_LAZY_INSTALLS": "1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        model = {"default": MODEL, "provider": "custom", "base_url": provider.url}
        self.configure(
            model=model | {"api_key": "scripted", "context_length": 400_000},
            model_catalog={"enabled": False},
            curator={"enabled": False},
            lsp={"enabled": False},
            tools={"tool_search": {"enabled": "off"}},  # 0.16 asks OpenRouter for its threshold
            security={"tirith_enabled": False, "allow_lazy_installs": False},
        )
        # Fresh answers in its caches keep Hermes from asking for updates and model lists.
        checked = {"ts": time.time(), "behind": 0, "rev": None, "ver": self.version}
        self.write(".update_check", json.dumps(checked))
        self.write("models_dev_cache.json", '{"none": {"models": {}}}')
        self.write("cache/openrouter_model_metadata.json", '{"none": {}}')

    def write(self, name, text):
        """Write a file of the home."""
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def configure(self, **sections):
        """Set top-level sections of config.yaml."""
        path = self.home / "config.yaml"
        old = yaml.safe_load(path.read_bytes()) if path.exists() else {}
        self.write(path.name, yaml.safe_dump(old | sections))

    def serve_mcp(self, **servers):
        """`serve_mcp(crm=["deal", "note"])` gives the tools find_deal and find_note."""
        script = str(INSIDE / "mcp_server.py")
        self.configure(
            mcp_servers={
                name: {"command": str(self.python), "args": ["-I", script, *nouns]}
                for name, nouns in servers.items()
            }
        )

    def __call__(self, *words):
        """Run the `hermes` command, which must succeed; returns its stdout."""
        return self._run([self.command, *words])

    def script(self, source, *words):
        """Run Python source in Hermes's own interpreter; returns its stdout."""
        return self._run([self.python, "-c", source, *words])

    def converse(self, *turns, toolsets="file"):
        """One conversation, its reviews and title awaited: `{"session": id, "answers": [...]}`."""
        printed = self._run([self.python, INSIDE / "converse.py", toolsets], json.dumps(turns))
        return json.loads(printed.splitlines()[-1])

    def _run(self, command, text=""):
        done = subprocess.run(
            [str(word) for word in command],
            input=text,
            env=self.environment,
            cwd=self.work,
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE,
        )
        is_known_crash = self.version == CRASHES_ON_EXIT and done.returncode == -signal.SIGSEGV
        assert done.returncode == 0 or is_known_crash, done.stdout + done.stderr
        return done.stdout
