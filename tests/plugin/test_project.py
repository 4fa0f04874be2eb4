"""Which folders share a memory."""

import hashlib
import subprocess

import pytest
from memseek_plugin.project import find_project


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", "-C", folder, *identity, *arguments], check=True, capture_output=True)


def repository(folder, origin=None):
    (folder / "src").mkdir(parents=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", "Start")
    if origin:
        git(folder, "remote", "add", "origin", origin)
    return folder


@pytest.mark.parametrize("origin", [None, "git@example.com:{}/api.git", "../{}.git"])
def test_subfolders_and_worktrees_share_and_namesakes_do_not(tmp_path, origin):
    ours, theirs = (repository(tmp_path / owner / "api", origin and origin.format(owner)) for owner in "ab")
    git(ours, "worktree", "add", tmp_path / "feature")
    (tmp_path / "link").symlink_to(ours)
    assert (
        len({find_project(path) for path in (ours, ours / "src", tmp_path / "feature", tmp_path / "link")})
        == 1
    )
    assert find_project(ours).entity != find_project(theirs).entity


@pytest.mark.parametrize(
    ("origin", "identity"),
    [
        ("git@Example.com:acme/my api.git", "ssh://example.com/acme/my api"),
        ("HTTPS://me:token@Example.com:8443/acme/my api.git/", "https://example.com:8443/acme/my api"),
    ],
)
def test_the_entity_comes_from_the_origin(tmp_path, origin, identity):
    entity = f"project:my-api:{hashlib.sha256(identity.encode()).hexdigest()[:16]}"
    assert find_project(repository(tmp_path, origin)) == (entity, f"skill:{entity}:coding")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_overrides(tmp_path, monkeypatch, encoding):
    repository(tmp_path)
    (tmp_path / ".memseek-project.json").write_text('{"entity": "café"}\r\n', encoding=encoding)
    assert find_project(tmp_path / "src") == ("café", "skill:café:coding")
    monkeypatch.setenv("MEMSEEK_ENTITY", "plain")
    assert find_project(tmp_path).entity == "plain"
    monkeypatch.setenv("CLAUDE_PLUGIN_OPTION_MEMSEEK_ENTITY", "option")
    assert find_project(tmp_path).entity == "option"


@pytest.mark.parametrize("text", ['{"entity": "a",}', '{"entiy": "a"}', "[]"])
def test_a_broken_project_file_is_named(tmp_path, text):
    (tmp_path / ".memseek-project.json").write_text(text)
    with pytest.raises(ValueError, match=r"\.memseek-project\.json"):
        find_project(tmp_path)
