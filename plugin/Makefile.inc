# The plugins' logic that needs no Slurm, which the unit tests link too.
noinst_LTLIBRARIES += libplugins.la
libplugins_la_SOURCES = \
	%D%/job_submit/admission.cpp %D%/job_submit/admission.hpp \
	%D%/job_submit/supervisor.cpp %D%/job_submit/supervisor.hpp \
	%D%/node_features/lists.cpp %D%/node_features/lists.hpp

slurmplugin_LTLIBRARIES = job_submit_ueguard.la node_features_ueguard.la ueguard.la
plugin_headers = %D%/host/host.hpp %D%/host/variables.h
# nodelete: older controllers unload a plugin at a reconfigure, while libstdc++ still points into it.
plugin_ldflags = -module -avoid-version -shared -Wl,-z,nodelete -Wl,--gc-sections \
	-Wl,--version-script=$(srcdir)/%D%/host/exports.map

job_submit_ueguard_la_SOURCES = $(plugin_headers) %D%/job_submit/job_submit.cpp \
	%D%/job_submit/installation.cpp %D%/job_submit/installation.hpp
job_submit_ueguard_la_LIBADD = libplugins.la libdomain.la
job_submit_ueguard_la_LDFLAGS = $(plugin_ldflags)

node_features_ueguard_la_SOURCES = $(plugin_headers) %D%/node_features/node_features.cpp
node_features_ueguard_la_LIBADD = libplugins.la libdomain.la
node_features_ueguard_la_LDFLAGS = $(plugin_ldflags)

ueguard_la_SOURCES = $(plugin_headers) %D%/spank/spank.cpp \
	%D%/spank/options.cpp %D%/spank/options.hpp %D%/spank/tasks.cpp %D%/spank/tasks.hpp
ueguard_la_LIBADD = libdomain.la
ueguard_la_LDFLAGS = $(plugin_ldflags)

# Slurm has no use for libtool's files, and libtool cannot uninstall without them.
install-data-hook:
	cd '$(DESTDIR)$(slurmplugindir)' && rm -f $(slurmplugin_LTLIBRARIES)

uninstall-hook:
	cd '$(DESTDIR)$(slurmplugindir)' && rm -f $(slurmplugin_LTLIBRARIES:.la=.so)

lib_LTLIBRARIES = libueguard.la
libueguard_la_SOURCES = %D%/libueguard/checkpoint.c %D%/host/variables.h
libueguard_la_LDFLAGS = -version-info 0:0:0 -Wl,-z,nodelete
include_HEADERS = %D%/libueguard/ueguard.h %D%/libueguard/ueguard.f90
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = ueguard.pc
CLEANFILES += ueguard.pc

ueguard.pc: $(srcdir)/%D%/libueguard/ueguard.pc.in Makefile
	$(AM_V_GEN)sed -e 's|@''prefix@|$(prefix)|' -e 's|@''libdir@|$(libdir)|' \
		-e 's|@''includedir@|$(includedir)|' -e 's|@''VERSION@|$(VERSION)|' \
		$(srcdir)/%D%/libueguard/ueguard.pc.in >$@

EXTRA_DIST += tools/cluster %D%/host/exports.map %D%/libueguard/ueguard.pc.in
