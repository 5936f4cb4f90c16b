#!/bin/bash
# Installs into a container, and runs systemd-inside.sh there.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

the_unit_works() {
	make --silent -C "$abs_top_builddir" install DESTDIR="$PWD/root" >/dev/null
	cp "$abs_top_srcdir/tests/service/lib.sh" .
	cp "$abs_top_srcdir/tests/service/systemd-inside.sh" run.sh
	"$abs_top_srcdir/tests/service/container.sh" .
}

run_cases the_unit_works
