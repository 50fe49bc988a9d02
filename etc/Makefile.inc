dist_examples_DATA += %D%/ueguard.conf %D%/alerts.yml %D%/grafana.json %D%/nhc.conf %D%/mail-drain.sh %D%/check-node.sh

completiondir = $(datadir)/bash-completion/completions
completion_DATA = completions/ueguard
CLEANFILES += $(completion_DATA)
EXTRA_DIST += %D%/completion.bash

completions/ueguard: $(srcdir)/%D%/completion.bash
	$(AM_V_GEN)$(MKDIR_P) completions && cp -f $(srcdir)/%D%/completion.bash $@
