bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions

dist_zshcompletion_DATA = completion/_perfectd
EXTRA_DIST += completion/perfectd.bash

# Bash looks for a file with the name of the command.
install-completion:
	$(MKDIR_P) '$(DESTDIR)$(bashcompletiondir)'
	$(INSTALL_DATA) $(srcdir)/completion/perfectd.bash '$(DESTDIR)$(bashcompletiondir)/perfectd'
	ln -sf perfectd '$(DESTDIR)$(bashcompletiondir)/perfectctl'

uninstall-completion:
	rm -f '$(DESTDIR)$(bashcompletiondir)/perfectd' '$(DESTDIR)$(bashcompletiondir)/perfectctl'

.PHONY: install-completion uninstall-completion
