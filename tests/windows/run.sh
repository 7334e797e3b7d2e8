#!/usr/bin/env bash
# Run tests/windows under Wine, with Python and the wheels for Windows. Needs Debian's wine, wine64
# and gcc-mingw-w64-x86-64, and micromamba.
set -euo pipefail
cd "$(dirname "$0")/../.."
tools=$PWD/.tools/windows
python=$tools/python

export WINEPREFIX="$tools/prefix" WINEDEBUG=-all
# With Wine's own C++ library, Z3 sleeps out every timeout.
export WINEDLLOVERRIDES="mscoree,mshtml,winedbg.exe=;msvcp140,msvcp140_1,msvcp140_2,msvcp140_atomic_wait,vcruntime140,vcruntime140_1=n"

trap 'wineserver --kill || true' EXIT

if [ ! -f "$tools/installed" ] || [ pyproject.toml -nt "$tools/installed" ]; then
    rm -rf "$tools" && mkdir -p "$tools"
    micromamba create --quiet --yes --prefix "$python" --platform win-64 -c conda-forge python=3.11
    # pip reads markers for the system that it runs on, so it would leave colorama out.
    .venv/bin/python -m pip install --quiet --platform win_amd64 --python-version 3.11 \
        --only-binary=:all: --target "$python/Lib/site-packages" . pytest colorama psutil
    rm -r "$python"/Lib/site-packages/provekit_lsp
    mkdir -p "$python/Scripts"
    .venv/bin/python -m pip download --quiet --no-deps --platform win_amd64 --only-binary=:all: \
        --dest "$tools" "$(.venv/bin/python -m pip freeze | grep '^deno==')"
    unzip -qj "$tools"/deno-*.whl '*/deno.exe' -d "$python/Scripts"
    wineboot --init
    winecfg -v win10
    x86_64-w64-mingw32-gcc -shared tests/windows/random.c -ladvapi32 \
        -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
    touch "$tools/installed"
fi

# Wine gives Python valid streams only if they are pipes.
true | PYTHONPATH="Z:$PWD" WINEPATH="Z:$python;Z:$python/Library/bin" \
    wine "$python/python.exe" -m pytest -q -m windows tests/windows "$@" 2>&1 | cat
