import gallery
import pytest


@pytest.fixture(scope="session")
def run_named(tmp_path_factory):
    """Returns the folder of one of the gallery's runs."""
    root = tmp_path_factory.mktemp("gallery")
    return lambda name: gallery.folder_of(name, root)


@pytest.fixture(scope="session")
def faults_in(request):
    """Returns the serious faults that axe-core finds in a page."""
    path = request.config.rootpath / "node_modules/axe-core/axe.min.js"
    if not path.exists():
        pytest.skip("axe-core is not installed; make setup needs npm for it")
    source = path.read_text(encoding="utf-8")

    def faults_in(page):
        page.evaluate(source)
        found = page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")
        return [
            (fault["id"], fault["nodes"][0]["html"][:200], fault["nodes"][0]["failureSummary"])
            for fault in found["violations"]
            if fault["impact"] in ("serious", "critical")
        ]

    return faults_in
