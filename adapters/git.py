"""Looks commits and files up in a git repository. It only reads objects: no hook, filter or diff driver runs."""

import hashlib
import os
import stat
from collections.abc import Collection, Iterator
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from time import monotonic

from dulwich.errors import NotGitRepository
from dulwich.objects import S_ISGITLINK, Blob, Commit, ObjectID, Tree
from dulwich.patch import write_object_diff
from dulwich.repo import Repo

_DIGESTS = {32: "md5", 40: "sha1", 64: "sha256", 128: "sha512"}  # By their number of hex digits.


def root_of(path: Path) -> Path | None:
    """Of the repository that holds that folder."""
    try:
        with Repo.discover(path.resolve(strict=True)) as repo:
            return Path(repo.path)
    except (NotGitRepository, OSError):
        return None


class History:
    """What is on a branch or a tag, or checked out. What is only staged, stashed or left dangling is not committed.

    A search that is not over after `seconds` has found nothing.
    """

    def __init__(self, path: str, seconds: float) -> None:
        self._repo, self._deadline = Repo(path), monotonic() + seconds

    def close(self) -> None:
        self._repo.close()

    def has_commit(self, digits: str) -> bool:
        return self._commit(digits) is not None

    def changes_in(self, digits: str, most_bytes: int) -> tuple[str, str, bool] | None:
        """A commit's message, its diff against its first parent, and whether that is all of the diff."""
        commit, store = self._commit(digits), self._repo.object_store
        if commit is None:
            return None
        parent = self._repo[commit.parents[0]] if commit.parents else None
        patch, is_whole = BytesIO(), True
        for paths, modes, ids in store.tree_changes(parent.tree if isinstance(parent, Commit) else None, commit.tree):
            sizes = (
                store[id].raw_length() for id, mode in zip(ids, modes, strict=True) if id and not S_ISGITLINK(mode or 0)
            )
            if patch.tell() > most_bytes or monotonic() > self._deadline:
                is_whole = False
                break
            if max(sizes, default=0) > 5 * most_bytes:  # Comparing it could take minutes.
                is_whole = False
            else:
                write_object_diff(patch, store, (paths[0], modes[0], ids[0]), (paths[1], modes[1], ids[1]))
        message, shown = (each.decode(errors="replace") for each in (commit.message, patch.getvalue()[:most_bytes]))
        return message, shown, is_whole and patch.tell() <= most_bytes

    def has_file(self, digits: str, names: Collection[str]) -> bool:
        """By git's id of it or a digest of its content. With `names`, its path must end as one of them does."""
        digits, ends = digits.lower(), [parts for each in names if (parts := Path(each).parts)]
        for parts, id in self._files():
            is_named = not ends or any(
                parts[-len(each) :] == each or (each[0] == os.sep and each[-len(parts) :] == parts) for each in ends
            )
            if is_named and digits in (id.decode(), self._digest(id, len(digits))):
                return True
        return False

    def _digest(self, id: ObjectID, digits: int) -> str | None:
        blob = self._repo.object_store[id] if digits in _DIGESTS else None
        return (
            hashlib.new(_DIGESTS[digits], blob.data, usedforsecurity=False).hexdigest()
            if isinstance(blob, Blob)
            else None
        )

    def _commit(self, digits: str) -> Commit | None:
        prefix = digits.lower().encode()
        if not any(self._repo.object_store.iter_prefix(prefix)):  # This spares a walk through the whole history.
            return None
        return next((each for each in self._commits() if each.id.startswith(prefix)), None)

    def _commits(self) -> Iterator[Commit]:
        """The latest first."""
        repo = self._repo
        named = (
            name
            for name in repo.refs.as_dict()
            if name.startswith((b"HEAD", b"refs/heads/", b"refs/tags/", b"refs/remotes/"))
        )
        tips: list[ObjectID] = []
        for name in named:
            with suppress(KeyError):  # A ref may point at nothing.
                tip = repo[repo.get_peeled(name)]
                tips += [tip.id] if isinstance(tip, Commit) else []
        for entry in repo.get_walker(tips) if tips else ():
            if monotonic() > self._deadline:
                return
            yield entry.commit

    def _files(self) -> Iterator[tuple[tuple[str, ...], ObjectID]]:
        """Each version once."""
        seen: set[tuple[tuple[str, ...], ObjectID]] = set()
        for commit in self._commits():
            folders: list[tuple[tuple[str, ...], ObjectID]] = [((), commit.tree)]
            while folders and monotonic() < self._deadline:
                parts, id = folders.pop()
                tree = self._repo.object_store[id]
                for name, mode, inner in tree.iteritems() if isinstance(tree, Tree) else ():
                    entry = (*parts, os.fsdecode(name)), inner
                    if entry not in seen and not S_ISGITLINK(mode):
                        seen.add(entry)
                        if stat.S_ISDIR(mode):
                            folders.append(entry)
                        elif monotonic() < self._deadline:
                            yield entry
