"""The manual's commands and examples run as they are written, and its links lead somewhere."""

import itertools
import re
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
import typer

import scenescope
from scenescope.cli import app, main
from tests.manual import pages, props

# Something that each page's Python must print.
PRINTED = {
    "debugging.md": ["The worst error is at frame", "They first differ at frame 180: tea"],
    "evaluate.md": ["is worst in frame"],
    "python.md": ["rests on"],
}


def each_page(having=lambda page: True):
    return pytest.mark.parametrize("page", list(filter(having, pages.PAGES)), ids=lambda page: page.name)


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))  # the default workspace
    return tmp_path


@each_page(lambda page: pages.blocks(page, "python"))
def test_the_python_runs(page, home, capsys):
    names = props.names() if page.name == "live.md" else {}
    for block in pages.blocks(page, "python"):
        exec(compile(block, page.name, "exec"), names)
    printed = capsys.readouterr().out
    assert printed or list(home.iterdir())
    assert all(words in printed for words in PRINTED.get(page.name, ()))


@each_page(pages.commands)
def test_the_commands_run_and_write_what_they_name(page, home):
    props.lay_out(home)
    for program, *arguments in pages.commands(page):
        if program == "python":
            subprocess.run([sys.executable, *arguments], check=True)
        elif arguments[0] == "serve":
            assert_serves(arguments)
        elif "--scheduler" not in arguments:  # which needs a cluster, and has tests of its own
            arguments += ["--no-images"] * (arguments[0] == "simulate")  # rendering in software takes minutes
            with pytest.raises(SystemExit) as stopped:
                main(arguments)
            assert not stopped.value.code, arguments
            for flag, value in itertools.pairwise(arguments):
                assert flag not in ("--out", "--figure") or Path(value).exists()


def assert_serves(arguments):
    command = [sys.executable, "-m", "scenescope", *arguments, "--no-browser", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address, token = re.search(r"(http://\S+)/\?token=(\S+)", server.stdout.readline()).groups()
            headers = {"Authorization": f"Bearer {token}"}
            assert httpx.get(f"{address}/api/scenes", headers=headers, timeout=60, trust_env=False).status_code == 200
        finally:
            server.terminate()


def flags_of(command):
    own = {flag for parameter in command.params for flag in (*parameter.opts, *parameter.secondary_opts)}
    return own.union(*map(flags_of, getattr(command, "commands", {}).values()))


@each_page(pages.synopses)
def test_a_synopsis_has_only_its_commands_flags(page):
    for line in pages.synopses(page):
        command = typer.main.get_command(app).commands[line.split()[1]]
        assert set(re.findall(r"--[a-z-]+", line)) <= flags_of(command)


def test_every_flag_and_public_name_is_in_the_manual():
    manual = "".join(page.read_text("utf-8") for page in pages.PAGES)
    flags = {flag for flag in flags_of(typer.main.get_command(app)) if flag.startswith("--")}
    named = {flag.replace("--no-", "--") for flag in re.findall(r"--[a-z-]+", manual)}
    assert {flag.replace("--no-", "--") for flag in flags} - named == set()
    index = (pages.ROOT / "docs/python.md").read_text("utf-8")
    assert [name for name in scenescope.__all__ if not (callable(getattr(scenescope, name)) and name in index)] == []


@each_page()
def test_the_links_lead_somewhere(page):
    broken = [
        f"{target.name}#{anchor}"
        for target, anchor in pages.links(page)
        if not target.exists() or (anchor and anchor not in pages.anchors(target))
    ]
    assert not broken


def test_the_readme_lists_every_page():
    assert set(pages.PAGES[1:]) <= {target for target, _ in pages.links(pages.PAGES[0])}
