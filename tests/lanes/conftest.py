import subprocess

import pytest


class Repo:
    def __init__(self, path):
        self.path = path
        path.mkdir()
        self.git("init", "-q", "-b", "main")

    def git(self, *words):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        command = ["git", *identity, "-c", "commit.gpgsign=false", *words]
        subprocess.run(command, cwd=self.path, check=True, capture_output=True)

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_bytes(text.encode())

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-q", "-m", "Change")


@pytest.fixture
def repo(tmp_path):
    """One commit, with a secret in it."""
    made = Repo(tmp_path / "shop")
    made.write("cart.py", "total = 1\n")
    made.write(".env", "TOKEN=old-secret\n")
    made.write(".gitignore", "*.log\n")
    made.commit()
    return made
