#!/usr/bin/env bash
# Unpacks Debian's arm64 builds of Weir's libraries into the given folder, unless it has them
# already. The system's own packages and package lists are left alone.
set -euo pipefail

readonly PACKAGES=(
  libabsl-dev libabsl20220623 libfmt-dev libfmt9 libvixl-dev libvixl5 libgtest-dev libgmock-dev
  libffi-dev libffi8 llvm-19-dev
)
sysroot=$(realpath --canonicalize-missing "$1")
[[ ! -f $sysroot/packages || $(<"$sysroot/packages") != "${PACKAGES[*]}" ]] || exit 0

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/lists/partial" "$sysroot"
touch "$work/status"
cd "$work"
apt_for_arm64() {
  apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 \
    -o APT::Sandbox::User="$(id -un)" -o Dir::Cache="$work" \
    -o Dir::State::Lists="$work/lists" -o Dir::State::Status="$work/status" "$@"
}
echo "fetching the arm64 builds of ${PACKAGES[*]}" >&2
apt_for_arm64 update
apt_for_arm64 download "${PACKAGES[@]}"

for package in *.deb; do
  members=()
  [[ $package != llvm-* ]] ||
    members=(./usr/include ./usr/lib/llvm-19/lib/libLLVM{Support,Demangle}.a)
  dpkg-deb --fsys-tarfile "$package" | tar -x -C "$sysroot" "${members[@]}"
done
echo "${PACKAGES[*]}" >"$sysroot/packages"
