"""A new workspace as one file for psql: the steps of an install and a publish, written down instead of run."""

from collections.abc import Iterator

from alembic.script import ScriptDirectory

from memseek import resources
from memseek.catalog import Catalog
from memseek.compiler.sql import function_body, json_literal, literal
from memseek.database.catalogs import bundled_name, compiled, taken_names
from memseek.database.reconcile import INSTALL_LOCK
from memseek.database.release import (
    RELEASE,
    SHARED_SCHEMA,
    engine_scripts,
    read_scripts,
    release_digest,
    scope,
)
from memseek.database.requirements import OLDEST_PGVECTOR, OLDEST_POSTGRESQL
from memseek.database.schemas import check_workspace_name


def standalone_script(catalog: Catalog, workspace: str) -> str:
    check_workspace_name(workspace)
    return (
        (resources.SQL / "standalone.psql")
        .read_text(encoding="utf-8")
        .format(
            package=catalog.package.reference,
            workspace=workspace,
            release=RELEASE,
            digest=release_digest(),
            install_lock=INSTALL_LOCK,
            oldest_postgresql=OLDEST_POSTGRESQL,
            oldest_pgvector=list(OLDEST_PGVECTOR),
            shared="\n".join(_schema(SHARED_SCHEMA, catalog)),
            engine="\n".join(_schema(workspace, catalog)),
            publishing=function_body("\n".join(["begin", *_publishing(catalog), "end"])),
            follows_tables="true" if catalog.followed else "false",
        )
    )


def _schema(schema: str, catalog: Catalog) -> Iterator[str]:
    revisions = [script.revision for script in ScriptDirectory(resources.MIGRATIONS).walk_revisions()][::-1]
    engine = engine_scripts(schema, taken_names(catalog) if schema != SHARED_SCHEMA else {})
    yield (
        "-- Alembic's record of the migrations below.\n"
        "create table _migrations (version_num varchar(32) not null constraint _migrations_pkc primary key);\n"
        f"insert into _migrations values ({literal(revisions[-1])});"
    )
    for scripts in (*(read_scripts(resources.MIGRATIONS / r / scope(schema)) for r in revisions), engine):
        for path, text in scripts.items():
            yield f"\n-- {path.relative_to(resources.SQL.parent).as_posix()}\n{text}"
    names = {
        namespace: sorted(found) for namespace, found in resources.declared_names(engine.values()).items()
    }
    yield (
        "insert into _installed (digest, release, objects)\n"
        f"values ({literal(release_digest())}, {literal(RELEASE)}, {json_literal(names)});"
    )


def _publishing(catalog: Catalog) -> Iterator[str]:
    objects, definitions, catalog_hash = compiled(catalog, {})
    bundled = bundled_name(catalog)
    arguments = [
        json_literal(catalog.package.spec()),
        literal(catalog_hash),
        json_literal(catalog.files),
        "false",
        literal(bundled) if bundled else "null",
        json_literal([definition._asdict() for definition in definitions]),
    ]
    listed = [
        f"{json_literal({key: value for key, value in entry.items() if key != 'script'})}"
        f" || jsonb_build_object('script', {function_body(entry['script'])}::text)"
        for entry in objects
    ]
    yield "perform _mend_access();"
    # They bring stored records up to date, and there are none.
    yield "delete from _upgrade_steps;"
    yield "perform _replace_catalog(\n    " + ",\n    ".join(arguments) + ");"
    yield "perform _replace_compiled(to_jsonb(array[\n\n" + ",\n\n".join(listed) + "]));"
    yield "perform memseek.fail(409, 'catalog_incompatible', fault) from unnest(_table_faults()) as fault;"
    yield "execute (select coalesce(string_agg(build, ';'), '') from _field_index_statements(false) as build);"
    yield "perform _finish_publish(false);"
