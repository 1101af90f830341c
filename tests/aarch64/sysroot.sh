#!/usr/bin/env bash
# Unpacks Debian's AArch64 Python, GMP and libsodium, and the wheels that the tests import, into a
# new folder: sysroot.sh FOLDER. It needs Debian's apt but not root, and installs nothing.
set -euo pipefail
root=$(realpath -m "$1")
toolchain=$(dirname "$0")/../../toolchain.toml
state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
mkdir -p "$state/lists/partial" "$state/archives/partial"
touch "$state/status"

apt() {
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Debug::NoLocking=1 \
        -o APT::Sandbox::User="$(id -un)" -o Dir::State="$state" -o Dir::State::status="$state/status" \
        -o Dir::Cache="$state" "$@"
}
apt update
apt install --yes --download-only --no-install-recommends \
    python3 libc6-dev libgmp-dev libsodium-dev libusb-1.0-0-dev libstdc++6 libgcc-s1

rm -rf "$root"
mkdir -p "$root"
for package in "$state"/archives/*.deb; do
    dpkg-deb --extract "$package" "$root"
done
# An absolute link would lead out of the folder.
find "$root" -type l -lname '/*' | while read -r link; do
    ln -snfr "$root$(readlink "$link")" "$link"
done

version=$(readlink "$root/usr/bin/python3")
wheels='cffi|pycparser|click|rich|unicodedata2|pytest|pytest-timeout|hypothesis|numpy|scipy'
wheels+='|python-flint|cryptography-vectors|gmpy2|phe'
sed -nE "s/^($wheels) = \"(.*)\"/\1==\2/p" "$toolchain" |
    xargs python -m pip install --quiet --disable-pip-version-check --root-user-action=ignore \
        --no-compile --only-binary=:all: --python-version "${version#python}" \
        --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 \
        --target "$root/usr/lib/python3/dist-packages"
