TESTS += tests/debian/completion.sh
EXTRA_DIST += tests/debian/completion.sh tests/debian/package-inside.sh tests/debian/package.sh

check-debian: dist
	$(MAKE) $(AM_MAKEFLAGS) check TESTS=tests/debian/package.sh

.PHONY: check-debian
