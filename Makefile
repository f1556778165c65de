# `make` builds the three programs here. README.md lists the other targets.
VERSION := 0.2.0
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
BUILD ?= build
BIN ?= .

PROGRAMS := correlate plot_density compress_eval

# Each program's layers, from the top, and each layer's libraries: a program needs only its own.
SHARED_LAYERS := store rows table stats base
LAYERS_correlate := density $(SHARED_LAYERS)
LAYERS_plot_density := chart $(LAYERS_correlate)
LAYERS_compress_eval := report choice collect score backend engine model tokenizer corpus hub formats net \
	$(SHARED_LAYERS)
LAYERS := chart density $(LAYERS_compress_eval)

PACKAGES_base := glib-2.0 jansson libxxhash
PACKAGES_stats := gsl
PACKAGES_table := icu-uc icu-i18n
PACKAGES_chart := pangocairo libwebp
PACKAGES_net := libcurl
PACKAGES_hub := libcrypto
PACKAGES_corpus := libarchive zlib libzstd icu-i18n
PACKAGES_tokenizer := oniguruma icu-uc yajl
PACKAGES_collect := libxml-2.0 gumbo libarchive
PACKAGES_backend := zlib liblzma libzstd
LIBS_table := -lcsv
LIBS_backend = -lbz2 $(LLAMA_LIBS)
LIBS_engine := -pthread

# libllama is optional: `make LLAMA=` leaves it out, and LLAMA may be the path of a llama.pc. It is loaded only when
# needed, by its full path, so that the other libraries in its folder never take the place of the system's.
LLAMA ?= $(shell $(PKG_CONFIG) --exists llama 2>/dev/null && echo llama)
ifneq ($(LLAMA),)
LLAMA_CFLAGS := -DHAVE_LIBLLAMA -DLIBLLAMA_FOLDER='"$(shell $(PKG_CONFIG) --variable=libdir $(LLAMA))"' \
	$(patsubst -I%,-idirafter %,$(shell $(PKG_CONFIG) --cflags $(LLAMA)))
LLAMA_LIBS := -ldl
endif

packages = $(sort $(foreach layer,$(1),$(PACKAGES_$(layer))))
package_cflags = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(call packages,base stats $(1))))
libraries = $(shell $(PKG_CONFIG) --libs $(call packages,$(1))) $(foreach layer,$(1),$(LIBS_$(layer))) -lm
archives = $(1:%=$(BUILD)/lib%.a)
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))

# No contraction: a * b + c must round the same wherever the compiler inlines it.
OWN_CFLAGS = -std=c11 -D_DEFAULT_SOURCE -D_POSIX_C_SOURCE=200809L -D_FILE_OFFSET_BITS=64 -ffp-contract=off \
	-fno-math-errno -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	-Iinclude -Isrc -I$(BUILD) -DLLM_DENSITY_VERSION='"$(VERSION)"'
ALL_CFLAGS = $(OWN_CFLAGS) $(call package_cflags,$(USES)) $(CPPFLAGS) $(CFLAGS) $(FILE_CFLAGS)

# One short line for each file; V=1 shows the commands, and -s nothing.
ifneq ($(V),1)
say = @$(if $(findstring s,$(filter-out --%,$(firstword -$(MAKEFLAGS)))),,printf '%-5s %s\n' $(1) $(2);)
endif

# A folder that needs more than its own C files says so in a build.mk.
.DEFAULT_GOAL := all
BUILD_RULES := $(wildcard src/*/build.mk src/*/*/build.mk)
include $(BUILD_RULES)

sources = $(wildcard src/$(1)/*.c) $(SOURCES_$(1))
main_sources = src/cli/command.c $(if $(filter density,$(LAYERS_$(1))),src/cli/table_options.c) \
	$(wildcard src/cli/$(1).c src/cli/$(1)/*.c)
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
TEST_TOOLS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/tools/*.c))
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/*.c))
TEST_SUPPORT := $(wildcard tests/support/*.c)
SOURCES := $(foreach layer,$(LAYERS),$(call sources,$(layer))) \
	$(sort $(foreach program,$(PROGRAMS),$(call main_sources,$(program)))) \
	$(wildcard tests/unit/*.c tests/tools/*.c tests/fuzz/*.c) $(TEST_SUPPORT)
# A file that a program carries within itself: `#include "PATH.inc"` gives its bytes and a NUL, for an initializer.
EMBEDDED := $(patsubst %,$(BUILD)/%.inc,data/llm.csv data/sources.csv $(wildcard src/report/page/*))

.PHONY: all tools check test sanitize races fuzz format lint demo figures bench setup always install uninstall dist clean \
	distclean
.DELETE_ON_ERROR:
.SECONDEXPANSION:

all: $(PROGRAMS:%=$(BIN)/%)

$(PROGRAMS:%=$(BIN)/%): $$(call objects,$$(call main_sources,$$(@F))) $$(call archives,$$(LAYERS_$$(@F)))
	$(call say,link,$@) $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(call libraries,$(LAYERS_$(@F))) $(LDLIBS)

$(call archives,$(LAYERS)): $(BUILD)/lib%.a: $$(call objects,$$(call sources,$$*)) $$(OBJECTS_$$*)
	@mkdir -p $(@D) && rm -f $@
	$(call say,ar,$@) $(AR) rcs $@ $^

$(BUILD)/%.o: %.c Makefile $(BUILD_RULES) | $(EMBEDDED)
	@mkdir -p $(@D)
	$(call say,cc,$<) $(CC) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(EMBEDDED): $(BUILD)/%.inc: %
	@mkdir -p $(@D)
	$(call say,embed,$<) { od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g'; echo 0; } > $@

# These settings serve a source's object and its lint target alike.
of = $(foreach pattern,$(1),$(BUILD)/$(pattern).o $(BUILD)/$(pattern).tidy)
$(foreach layer,$(LAYERS),$(eval $(call of,src/$(layer)/%): USES := $(layer)))
$(call of,tests/%): USES := $(LAYERS)
$(call of,tests/%): FILE_CFLAGS := -Itests
$(call of,src/engine/%): FILE_CFLAGS = $(ISA_$(basename $(@F)))
$(call of,src/formats/decode) $(call of,src/formats/strips): FILE_CFLAGS := -O3
$(call of,src/backend/%): FILE_CFLAGS := $(LLAMA_CFLAGS)

$(UNIT_TESTS) $(TEST_TOOLS) $(FUZZERS): %: %.o $(call objects,$(TEST_SUPPORT)) $(call archives,$(LAYERS))
	$(call say,link,$@) $(CC) $(CFLAGS) $(LDFLAGS) $(if $(filter $(FUZZERS),$@),-fsanitize=fuzzer) -o $@ $^ \
		$(call libraries,$(LAYERS)) -lcmocka $(LDLIBS)

tools: all $(UNIT_TESTS) $(TEST_TOOLS)

check test: tools
	@BIN=$(BIN) BUILD=$(BUILD) tests/run $(TESTS)

# One build serves the sanitized tests and the fuzzers.
SANITIZED := CC=clang BUILD=build/sanitize BIN=build/sanitize \
	CFLAGS='-O1 -g -Werror -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all'
sanitize:
	SANITIZED=1 $(MAKE) $(SANITIZED) check

# ThreadSanitizer cannot share that build. It needs only the one program that starts threads.
races:
	$(MAKE) CC=clang NVCC= BUILD=build/races BIN=build/races CFLAGS='-O1 -g -Werror -fsanitize=thread -DTHREAD_SANITIZED' build/races/compress_eval
	tests/threads.sh build/races/compress_eval

FUZZ_SECONDS ?= 10
SANITIZED_FUZZERS := $(FUZZERS:$(BUILD)/%=build/sanitize/%)
fuzz:
	$(MAKE) $(SANITIZED) $(SANITIZED_FUZZERS)
	tests/fuzz/run $(FUZZ_SECONDS) $(SANITIZED_FUZZERS)

FORMATTED = $(shell find src include tests -name '*.[ch]' -o -name '*.cu' -o -name '*.cuh')
PUBLIC_HEADERS = $(wildcard include/*/*.h)
format:
	clang-format -i $(FORMATTED)

$(BUILD)/%.tidy: %.c $(BUILD)/%.o .clang-tidy
	$(call say,tidy,$<) clang-tidy --quiet $< -- $(ALL_CFLAGS) -fno-caret-diagnostics
	@touch $@

lint: $(SOURCES:%.c=$(BUILD)/%.tidy)
	tests/lint/layers.sh
	$(call say,cc,include) $(CC) $(ALL_CFLAGS) -Werror -fsyntax-only $(PUBLIC_HEADERS:%=-include %) -x c /dev/null
	$(call say,style,src) clang-format --dry-run --Werror $(FORMATTED)
	shellcheck -x $(shell find src tests docs .ci -name '*.sh' -o -name '*.bash' -o -name run)
	NODE_PATH=/usr/share/nodejs eslint -f unix src/report/page

DEMO_MODELS ?= HuggingFaceTB/SmolLM2-135M openai-community/gpt2
demo: all
	$(BIN)/correlate
	$(BIN)/plot_density
	$(BIN)/compress_eval $(DEMO_MODELS:%=-m %) -m xz data/sample/*.jsonl

figures: all
	docs/figures/make.sh

bench: tools
	BIN=$(BIN) BUILD=$(BUILD) tests/bench/run $(CASES)

# make brings an included file up to date first and then starts again, so it sees the compiler that setup installed.
ifneq ($(filter setup,$(MAKECMDGOALS)),)
include $(BUILD)/setup.mk
$(BUILD)/setup.mk: $(if $(MAKE_RESTARTS),,always)
	@src/install/packages.sh $(MAKECMDGOALS)
	@mkdir -p $(@D) && touch $@
endif
setup always:
	@:

PURPOSE_correlate := fit conversions between language-model benchmarks
PURPOSE_plot_density := draw how much language models know per gigabyte
PURPOSE_compress_eval := score language models by how well they compress text
$(BUILD)/%.1: $(BIN)/% src/install/manual.awk
	$(call say,man,$@) $(BIN)/$* --help | awk -v program=$* -v purpose='$(PURPOSE_$*)' -v version=$(VERSION) -f src/install/manual.awk > $@

BINDIR = $(DESTDIR)$(PREFIX)/bin
MANDIR = $(DESTDIR)$(PREFIX)/share/man/man1
COMPLETIONDIR = $(DESTDIR)$(PREFIX)/share/bash-completion/completions
install: all $(PROGRAMS:%=$(BUILD)/%.1)
	install -d '$(BINDIR)' '$(MANDIR)' '$(COMPLETIONDIR)'
	install -m 755 $(PROGRAMS:%=$(BIN)/%) '$(BINDIR)'
	install -m 644 $(PROGRAMS:%=$(BUILD)/%.1) '$(MANDIR)'
	for program in $(PROGRAMS); do install -m 644 src/install/completion.bash '$(COMPLETIONDIR)'/$$program; done

uninstall:
	for program in $(PROGRAMS); do \
		rm -f '$(BINDIR)'/$$program '$(MANDIR)'/$$program.1 '$(COMPLETIONDIR)'/$$program; done

TARBALL ?= llm-density-$(VERSION).tar.gz
dist:
	git archive --prefix=llm-density-$(VERSION)/ --output=$(TARBALL) HEAD

clean:
	rm -rf $(BUILD) $(PROGRAMS:%=$(BIN)/%)

distclean: clean
	rm -f $(TARBALL) to_mmlu.csv correlation-diagnostics.csv density.webp

-include $(SOURCES:%.c=$(BUILD)/%.d)
