EXTRA_DIST += tools/cluster
