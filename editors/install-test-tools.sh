#!/bin/sh
# Install the editors that `make test-editors` drives, reusing whatever is already in place.
#   install-test-tools.sh [nvim] [vscode] [chromium]      (all when none is named)
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
tools="$root/.tools"

fail() {
    echo "install-test-tools: $1" >&2
    exit 2
}

from_conda_forge() {
    prefix="$tools/$1"
    # The marker is written last, so an interrupted install is made again.
    [ -e "$prefix/.installed" ] && return
    conda=$(command -v micromamba || command -v mamba || command -v conda) ||
        fail "$1 comes from conda-forge: put micromamba, mamba or conda on PATH."
    rm -rf "$prefix"
    "$conda" create --yes --quiet --prefix "$prefix" --override-channels -c conda-forge "$2"
    touch "$prefix/.installed"
}

install_chromium() {
    [ -n "${CHROMIUM:-}" ] && return
    for name in chromium chromium-browser google-chrome; do
        command -v "$name" >/dev/null && return
    done
    if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
        fail "install Chromium, or set CHROMIUM to the path of a Chromium or Chrome program."
    fi
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium fonts-dejavu-core >/dev/null
}

install_node_modules() {
    command -v npm >/dev/null || fail "the VS Code extension needs Node 20 or later, with npm."
    cd "$root/editors/vscode"
    cmp -s package-lock.json node_modules/.installed-lock && return
    npm ci --no-audit --no-fund
    cp package-lock.json node_modules/.installed-lock
}

[ $# -gt 0 ] || set -- nvim vscode
mkdir -p "$tools"
for tool in "$@"; do
    case "$tool" in
    nvim) from_conda_forge nvim 'nvim>=0.11' ;;
    chromium) install_chromium ;;
    vscode)
        from_conda_forge code-server code-server
        install_chromium
        install_node_modules
        ;;
    *) fail "unknown tool '$tool': choose nvim, vscode or chromium." ;;
    esac
done
