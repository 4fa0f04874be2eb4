import pytest

from memseek.importers.importing import import_path
from memseek.importers.report import Report
from memseek.importers.workspace import open_workspace


@pytest.fixture(scope="session")
def transfer():
    """Runs an importer's or an exporter's function on a workspace. The report's `said` is what it printed."""

    def run(work, workspace, *arguments, **options):
        said = []
        report = Report(say=said.append, show_progress=lambda done, total: None)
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
