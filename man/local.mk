man_MANS = man/perfectctl.1 man/perfectd.conf.5 man/perfectd.8
EXTRA_DIST += $(man_MANS:=.in)
CLEANFILES += $(man_MANS)

$(man_MANS): man/perfectctl.1.in man/perfectd.conf.5.in man/perfectd.8.in Makefile
	$(SUBSTITUTE)
