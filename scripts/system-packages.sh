#!/bin/sh
# Installs those of the named Debian packages that are missing.
set -eu
[ $# -gt 0 ] || exit 0

if ! command -v apt-get >/dev/null; then
    echo "There is no apt here. If a library or program is missing, install this system's version of: $*"
    exit 0
fi

missing=""
for package in "$@"; do
    dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q "ok installed" || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

echo "Installing system packages:$missing"
sudo=""
[ "$(id -u)" = 0 ] || sudo=sudo
$sudo apt-get update -qq
# shellcheck disable=SC2086
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing

# Debian starts the servers that it installs. The tests run their own, so these must not be left listening.
[ -d /run/systemd/system ] || exit 0
for package in $missing; do
    case $package in nginx | redis-server) $sudo systemctl disable --now "$package" ;; esac
done
