# make bench [BENCH='--quick NAME...']: ueguard beside its peers. tests/bench/harness.py says how
# to add a benchmark.
bench: stage $(bench_programs)
	/usr/bin/python3 -B $(srcdir)/%D%/harness.py --build . $(BENCH)

bench-peers:
	$(srcdir)/%D%/install-peers '$(abs_builddir)/peers'

distclean-local:
	rm -rf peers

CLEANFILES += bench.csv
.PHONY: bench bench-peers

EXTRA_PROGRAMS += bench-forest
bench_programs += bench-forest$(EXEEXT)
bench_forest_SOURCES = %D%/forest.cpp
bench_forest_LDADD = $(predictor_libs)
