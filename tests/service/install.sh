#!/bin/bash
# Each way of getting perfectd installs and searches, away from the checkout and as an ordinary user.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

# Runs the script in the scratch directory, with nothing of the build in its environment.
as_a_user() {
	local drop=()
	if [ "$(id -u)" -eq 0 ]; then
		chown -R nobody .
		drop=(setpriv --reuid nobody --regid nogroup --clear-groups)
	fi
	"${drop[@]}" env -i HOME="$PWD" PATH=/usr/bin:/bin bash -ec "$1"
}

build_and_install="./configure --quiet --prefix=\$HOME/opt && make --silent -j$(nproc) install >/dev/null"

assert_searches() {
	assert_in "M127 is prime" "$(as_a_user "$1/perfectd run search 127")"
	assert_in 3360001417 "$(as_a_user "$1/perfectd run --backend integer factor 140000059")"
	assert_in "perfectctl 0." "$(as_a_user "$1/perfectctl --version")"
}

from_the_tarball() {
	make --silent -C "$abs_top_builddir" dist >/dev/null
	tar -xf "$abs_top_builddir"/perfectd-*[0-9].tar.gz
	as_a_user "cd perfectd-* && $build_and_install"
	assert_searches opt/bin
}

from_the_bundle() {
	make --silent -C "$abs_top_builddir" bundle >/dev/null
	tar -xf "$abs_top_builddir"/perfectd-*-bundle.tar.gz
	assert_searches "$(echo perfectd-*)"
}

from_a_clone() {
	git clone --quiet "$abs_top_srcdir" clone
	as_a_user "cd clone && autoreconf --install && $build_and_install"
	assert_searches opt/bin
}

cases=(from_the_tarball from_the_bundle)
[ ! -e "$abs_top_srcdir/.git" ] || cases+=(from_a_clone)
run_cases "${cases[@]}"
