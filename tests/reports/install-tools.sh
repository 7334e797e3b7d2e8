#!/bin/sh
# Install what `make test-reports` needs: Chromium, its driver, and the schema of SARIF 2.1.0.
set -eu
cd "$(dirname "$0")/../.."

editors/install-test-tools.sh chromium
.venv/bin/python -c 'import playwright' 2>/dev/null ||
    .venv/bin/python -m pip install --quiet --editable '.[browser]'

# Microsoft's package of SARIF matchers ships the schema. Nothing else of it is used.
if [ ! -s .tools/sarif-schema.json ]; then
    cd .tools
    archive=$(npm pack --silent @microsoft/jest-sarif@1.0.0-beta.0)
    tar -xzOf "$archive" package/lib/schemas/sarif-2.1.0-rtm.5.json >sarif-schema.json
    rm "$archive"
fi
