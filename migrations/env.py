"""Runs on the connection that `app.store.core.schema` passes in."""

from alembic import context

context.configure(**context.config.attributes, render_as_batch=True, transactional_ddl=True)
with context.begin_transaction():
    context.run_migrations()
