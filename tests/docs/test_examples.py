"""The examples in the README and the docs work as they are written, from the top of each page to its end."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from homolog_cli.main import main, make_parser
from tests.docs.files import write_files

ROOT = Path(__file__).parents[2]
PAGES = [path.relative_to(ROOT).as_posix() for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))]
BLOCK = re.compile(r"^ *```(python|sh)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
ONLY_PARSED = ("benchmark", "serve", "train", "worker")  # they run for long, and have tests of their own
ADDRESS = "http://127.0.0.1:8000"
# A refusal or a job that fails must end the script, and curl and jq would only print it.
STRICT = """set -e -o pipefail
curl() { command curl --fail --show-error --noproxy '*' "$@"; }
jq() { tee -a replies | command jq "$@"; }
"""


def blocks(page, language):
    return [code for found, code in BLOCK.findall((ROOT / page).read_text()) if found == language]


def commands(page):
    lines = "\n".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.lstrip().startswith("homolog ")]


def requests(page):
    return "".join(code for code in blocks(page, "sh") if "$API" in code)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    write_files(folder := tmp_path_factory.mktemp("files"))
    return folder


@pytest.fixture(autouse=True)
def among_the_files(files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "files"))


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_python(page):
    exec(compile("".join(blocks(page, "python")), f"the Python of {page}", "exec"), {})


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)])
def test_command_line(page):
    for words in commands(page):
        if words[0] in ONLY_PARSED:
            make_parser().parse_args(words)
        else:
            assert main(words) == 0, words


@pytest.mark.parametrize("page", [page for page in PAGES if requests(page)])
def test_rest(page, service):
    subprocess.run(["bash", "-c", STRICT + requests(page).replace(ADDRESS, service.url)], check=True, timeout=600)
    for job in re.findall(r'"id":"(\w+)","task"', Path("replies").read_text()):
        service.finish({"id": job})
