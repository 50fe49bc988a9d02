dist_doc_DATA += docs/install.md
EXTRA_DIST += debian/changelog debian/control debian/copyright debian/not-installed debian/rules \
	debian/source/format debian/libueguard-dev.install debian/libueguard0.install \
	debian/libueguard0.symbols debian/ueguard.lintian-overrides \
	debian/ueguard.install debian/ueguard.postinst debian/ueguard.postrm debian/ueguard.prerm \
	debian/ueguard-node.install debian/ueguard-node.lintian-overrides \
	debian/ueguard-node.postinst debian/ueguard-node.postrm debian/ueguard-node.prerm \
	%D%/debian-root %D%/link-node-command.sh %D%/make-store-folder.sh %D%/refuse-if-enabled.sh \
	%D%/rhel-toolchain %D%/ueguard.spec \
	tests/packages tools/full

# The command of compute and login nodes. It is linked without Dlib, so it cannot come to need it.
EXTRA_PROGRAMS += ueguard-node
ueguard_node_SOURCES = tools/ueguard/main_node.cpp tools/ueguard/command.cpp \
	tools/ueguard/checkpointed.cpp tools/ueguard/collect.cpp tools/ueguard/fault_inject.cpp \
	tools/ueguard/fault_run.cpp tools/ueguard/listing.cpp tools/ueguard/owner_view.cpp \
	tools/ueguard/progress.cpp tools/ueguard/protect.cpp tools/ueguard/request.cpp \
	tools/ueguard/site.cpp plugin/slurm/records.cpp plugin/slurm/slurm_cluster.cpp \
	plugin/slurm/slurm_own_job.cpp
ueguard_node_LDADD = $(node_libs) -lslurm
dist_man_MANS += man/ueguard-node.1

# What `make install` gives, less the full command, the model and the controller's plugin. slurmd
# loads node_features_ueguard.so if slurm.conf names it.
install-node:
	$(MAKE) $(AM_MAKEFLAGS) install bin_PROGRAMS=ueguard-node$(EXEEXT) pkgdata_DATA= \
		slurmplugin_LTLIBRARIES='node_features_ueguard.la ueguard.la'
	cd '$(DESTDIR)$(bindir)' && { test -e ueguard || $(LN_S) ueguard-node ueguard; }

uninstall-local:
	rm -f '$(DESTDIR)$(bindir)/ueguard-node$(EXEEXT)'

.PHONY: install-node

unit_tests_SOURCES += tests/unit/released/fixtures_test.cpp
EXTRA_DIST += tests/fixtures
