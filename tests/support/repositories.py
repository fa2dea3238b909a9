"""A scratch git repository, made by git itself."""

import os
import subprocess


class Repository:
    def __init__(self, path):
        self.path = path
        path.mkdir(parents=True)
        self.git("init", "--initial-branch", "main")

    def git(self, *words):
        alone = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_SYSTEM": os.devnull, "PATH": os.environ["PATH"]}
        who = ("-c", "user.name=Synthetic", "-c", "user.email=synthetic@example.org")
        done = subprocess.run(
            ["git", *who, *words], cwd=self.path, env=alone, check=True, capture_output=True, text=True
        )
        return done.stdout.strip()

    def stage(self, name, text):
        (self.path / name).parent.mkdir(exist_ok=True)
        (self.path / name).write_text(text)
        self.git("add", name)

    def commit(self, name, text):
        self.stage(name, text)
        self.git("commit", "-m", f"Change {name}")
        return self.git("rev-parse", "HEAD")
