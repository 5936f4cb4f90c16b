#!/bin/bash
# Builds the Debian package from the tarball of "make dist", and runs package-inside.sh with it in a container.
# Needs root, build-essential, debhelper and lintian, and what container.sh needs.
# shellcheck source=../service/lib.sh
. "$(dirname "$0")/../service/lib.sh"

the_package_works() {
	local version
	version=$(perfectd --version | cut -d ' ' -f 2)
	tar -xf "$abs_top_builddir/perfectd-$version.tar.gz"
	(cd "perfectd-$version" && env -u MAKEFLAGS -u MAKELEVEL DEB_BUILD_PROFILES=nocheck DEB_BUILD_OPTIONS=nocheck \
		dpkg-buildpackage --no-sign) >build.log 2>&1 || fail "$(tail -n 40 build.log)"
	lintian --allow-root --fail-on error,warning ./*.changes

	mkdir t
	cp "perfectd_${version}"_*.deb t/old.deb
	dpkg-deb --raw-extract t/old.deb new
	sed -i 's/^Version: .*/&+next/' new/DEBIAN/control
	dpkg-deb --build new t/new.deb >/dev/null
	cp "$abs_top_srcdir/tests/service/lib.sh" t
	cp "$abs_top_srcdir/tests/debian/package-inside.sh" t/run.sh
	"$abs_top_srcdir/tests/service/container.sh" t
}

run_cases the_package_works
