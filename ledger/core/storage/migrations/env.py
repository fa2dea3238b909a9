"""Run by Alembic, inside the transaction that `ledger.storage.database.migrate` hands it."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
context.run_migrations()
