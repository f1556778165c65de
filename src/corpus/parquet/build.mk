# The Parquet reader and its codecs.
SOURCES_corpus += $(wildcard src/corpus/parquet/*.c)
PACKAGES_corpus += snappy liblz4 libbrotlidec
