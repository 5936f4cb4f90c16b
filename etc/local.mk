EXTRA_DIST += etc/perfectd.conf

# A config that has been edited is never replaced or removed.
install-config:
	$(MKDIR_P) '$(DESTDIR)$(sysconfdir)'
	test -e '$(DESTDIR)$(sysconfdir)/perfectd.conf' || \
		$(INSTALL_DATA) $(srcdir)/etc/perfectd.conf '$(DESTDIR)$(sysconfdir)'

uninstall-config:
	if cmp -s $(srcdir)/etc/perfectd.conf '$(DESTDIR)$(sysconfdir)/perfectd.conf'; then \
		rm '$(DESTDIR)$(sysconfdir)/perfectd.conf'; fi

.PHONY: install-config uninstall-config
