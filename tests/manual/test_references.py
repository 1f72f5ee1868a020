"""Whatever the manual points to exists: pages, headings, make targets, commands and their options."""

import re
import subprocess
from urllib.parse import unquote

import click

from manual.pages import PAGES, ROOT, blocks, prose
from splitroute_cli.main import main

_LINK = re.compile(r"\]\((?![a-z]+:)([^)\s]+)\)")
_CODE = re.compile(r"`([^`]+)`")


def anchors(path):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.+)", prose(path.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    name, _, anchor = unquote(link).partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


def calls_of(program):
    """Each page's name, with the words that follow the program in a span of code or a shell block."""
    found = []
    for page in PAGES:
        text = page.read_text()
        shell = [line for language, block in blocks(text) if language == "sh" for line in block.splitlines()]
        for code in (*_CODE.findall(prose(text)), *shell):
            calls = re.findall(rf"(?:^|\$\(|[|;&] |uv run |=\S+ ){program} ([^#|;&)\n]+)", code)
            found += [(page.name, call.split()) for call in calls]
    assert found
    return found


def fault_in(words):
    command, words = main, iter(words)
    for word in words:
        options = {name: each for each in command.params for name in (*each.opts, *each.secondary_opts)}
        if re.fullmatch(r"--[a-z-]+", word) and word != "--help":
            if word not in options:
                return f"no option {word}"
            if not options[word].is_flag:
                next(words, None)
        elif isinstance(command, click.Group) and word != "--help":
            if word.isupper():  # a placeholder
                return None
            if (command := command.commands.get(word)) is None:
                return f"no command {word}"
    return None


def test_every_relative_link_and_anchor_resolves():
    links = [(page, link) for page in PAGES for link in _LINK.findall(_CODE.sub("", prose(page.read_text())))]

    assert len(links) > len(PAGES)
    assert [(page.name, link) for page, link in links if not resolves(page, link)] == []


def test_the_readme_leads_to_every_page():
    linked = {ROOT / link.partition("#")[0] for link in _LINK.findall((ROOT / "README.md").read_text())}

    assert [page.name for page in PAGES if page.name != "README.md" and page not in linked] == []


def test_every_make_target_exists():
    rules = subprocess.run(
        ["make", "--print-data-base", "--question", "format"], cwd=ROOT, capture_output=True, text=True
    )
    targets = re.search(r"^\.PHONY: (.*)", rules.stdout, re.MULTILINE)[1].split()

    assert [(page, words) for page, words in calls_of("make") if words[0] not in targets] == []


def test_every_command_and_option_exists():
    assert [(page, words, fault_in(words)) for page, words in calls_of("splitroute") if fault_in(words)] == []


def test_a_wrong_reference_is_noticed():
    assert fault_in(["staff", "--data", "folder", "remove"]) == "no command remove"
    assert fault_in(["staff", "add", "owner", "--rank", "admin"]) == "no option --rank"
    assert not resolves(ROOT / "README.md", "docs/api.md#no-such-heading")


def test_every_command_has_an_example_in_its_help():
    def leaves(command, name):
        if not isinstance(command, click.Group):
            return [(name, command.epilog or "")]
        return [leaf for word, each in command.commands.items() for leaf in leaves(each, f"{name} {word}")]

    assert [name for name, epilog in leaves(main, "splitroute") if name not in epilog] == []
