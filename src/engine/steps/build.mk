SOURCES_engine += $(wildcard src/engine/steps/*.c)
