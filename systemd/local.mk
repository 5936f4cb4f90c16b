sysusersdir = $(prefix)/lib/sysusers.d

systemdunit_DATA = systemd/perfectd.service
dist_sysusers_DATA = systemd/perfectd-user.conf
dist_examples_DATA = systemd/autoprimenet@.service systemd/work-dirs.conf
EXTRA_DIST += systemd/perfectd.service.in
CLEANFILES += systemd/perfectd.service

systemd/perfectd.service: systemd/perfectd.service.in Makefile
	$(SUBSTITUTE)
