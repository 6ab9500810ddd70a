"""The database's tables: which version made them, and changing them wholly or not at all."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.migrations.state import ProjectState
from django.db.models import Model

from gradecast.messages import InputError, Message

# An app and one of its migrations.
Step = tuple[str, str]


def applied_steps() -> set[Step]:
    """None in an empty database. One that holds anything but a site is refused."""
    tables = connection.introspection.table_names()
    if tables and "accounts_school" not in tables:
        raise InputError(Message("serve.foreign_database"))
    return set(MigrationRecorder(connection).applied_migrations())


def known_steps() -> set[Step]:
    return set(MigrationLoader(None).graph.nodes)


def models_after(steps: Collection[Step]) -> list[type[Model]]:
    """As they were then, by name. The tables that join many to many are among them."""
    loader = MigrationLoader(None)
    state: ProjectState = loader.project_state(sorted(steps))
    models = state.apps.get_models(include_auto_created=True)
    return sorted((model for model in models if not model._meta.proxy), key=lambda model: model._meta.label_lower)


@contextmanager
def all_or_nothing() -> Iterator[None]:
    """One transaction, in which even SQLite can make and drop tables."""
    with connection.constraint_checks_disabled(), transaction.atomic():
        yield
        connection.check_constraints()


def migrate(steps: Collection[Step] | None = None) -> None:
    """Up to these, or to this version's last."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SHOW server_encoding")
            if (encoding := cursor.fetchone()[0]) != "UTF8":
                raise InputError(Message("serve.bad_encoding", encoding=encoding))
    if steps is None:
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    else:
        executor = MigrationExecutor(connection)
        graph = executor.loader.graph
        order = dict.fromkeys(earlier for step in sorted(steps) for earlier in graph.forwards_plan(step))
        executor.migrate([], [(executor.loader.get_migration(*step), False) for step in order])


def drop_tables() -> None:
    """The site's, including those of a newer version's apps."""
    prefixes = ("django_", *(f"{app}_" for app, _ in applied_steps()))
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            if table.startswith(prefixes):
                cursor.execute(
                    connection.SchemaEditorClass.sql_delete_table % {"table": connection.ops.quote_name(table)}
                )
