import pytest

from memseek.importers.folder_export import export_folder
from memseek.importers.importing import import_path
from memseek.importers.report import Report
from memseek.importers.workspace import open_workspace


@pytest.fixture(scope="session")
def transfer():
    """Runs an importer's or an exporter's function on a workspace. The report's `said` is what it printed."""

    def run(work, workspace, *arguments, **options):
        said = []
        report = Report(say=said.append)
        report.said = said
        with open_workspace(workspace.url, workspace.name) as opened:
            work(opened, *arguments, report=report, **options)
        return report

    return run


@pytest.fixture
def load(transfer, entity):
    return lambda workspace, path, **options: transfer(
        import_path, workspace, path, **{"entity": entity, **options}
    )


@pytest.fixture(scope="module")
def brain(publish):
    return publish("gbrain")


@pytest.fixture
def vault(tmp_path):
    def write(files):
        for name, text in files.items():
            path = tmp_path / "vault" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / "vault"

    return write


@pytest.fixture
def pages(brain, entity):
    return lambda column="body": {
        row["key"]: row[column] for row in brain.sql("select * from pages where entity = %s", entity)
    }


@pytest.fixture
def export(brain, transfer, entity, tmp_path):
    return lambda overwrite=False: transfer(
        export_folder, brain, tmp_path / "out", entity, None, overwrite=overwrite
    )
