#!/bin/sh
# Makes the named folder a virtual environment of the Python in .python-version, with uv in it.
# One of another version is replaced. PYTHON names the interpreter, if it is not on PATH.
set -eu

venv=$1
version=$(cat .python-version)

is_right() {
    [ "$("$1" -c 'import sysconfig; print(sysconfig.get_python_version())' 2>/dev/null)" = "$version" ]
}

fail() {
    echo "$1" >&2
    exit 1
}

if ! is_right "$venv/bin/python" || [ ! -x "$venv/bin/pip" ]; then
    if [ -n "$(ls -A "$venv" 2>/dev/null)" ] && [ ! -f "$venv/pyvenv.cfg" ]; then
        fail "$venv is not a virtual environment, and would be replaced. Set VENV to another folder."
    fi
    python=""
    for candidate in "${PYTHON:-python3}" "python$version"; do
        if [ -z "$python" ] && is_right "$candidate"; then python=$candidate; fi
    done
    if [ -n "$python" ]; then
        # Debian packages ensurepip apart from Python.
        "$python" -c 'import ensurepip' 2>/dev/null || scripts/system-packages.sh "python$version-venv"
        "$python" -m venv --clear "$venv"
    elif command -v uv >/dev/null; then
        uv venv --quiet --seed --clear --no-project --python "$version" "$venv"
    else
        fail "homolog needs Python $version: install it, or install uv (https://docs.astral.sh/uv), which fetches it."
    fi
fi
"$venv/bin/pip" install --quiet --only-binary :all: --constraint constraints.txt uv
