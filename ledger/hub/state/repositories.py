"""The git repository in which a project's cited commits and files are looked up."""

from ledger.core.storage.database import Database
from ledger.core.storage.tables import column, state_table
from ledger.hub.state.tables import InProject

repositories = state_table("repositories", column("project", key=True), column("path"))


class RepositoryNamed(InProject):
    kind = "repository_named"
    path: str

    def apply(self, db: Database) -> None:
        db.upsert(repositories, project=self.project, path=self.path)


def all_repositories(db: Database) -> dict[str, str]:
    """Their paths, by project."""
    return {row.project: row.path for row in db.select(repositories)}


EVENTS = (RepositoryNamed,)
