#!/usr/bin/env bash
# Makes the container tests' image from this machine's own programs, since the tests pull nothing.
#
# Usage: image.sh NAME CLAUDE
set -euo pipefail
podman image exists "$1" && exit
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
chmod 755 "$root"
mkdir -p "$root"/{bin,etc} && mkdir -m 1777 "$root/tmp"
echo "from the image" >"$root/etc/marker"
cp "$2" "$root/bin/claude"
for program in bash cat env git grep head ls mkdir mv rm sed sh sha256sum sleep touch; do
  cp "$(type -P "$program")" "$root/bin/"
done
ldd "$root"/bin/* | grep -o '/[^ ]*\.so[^ ]*' | sort -u | xargs cp --parents --dereference --target-directory "$root"
# The files are root's, which may be the only id that a rootless Podman has.
tar --create --owner=0 --group=0 --directory "$root" . | podman import --quiet --change ENV=PATH=/bin - "$1"
