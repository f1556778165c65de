# The CUDA device is built if nvcc is found: NVCC=PATH picks another, and NVCC= leaves it out. Cards that are not among
# CUDA_ARCHS get code that their driver compiles on the first run.
ifeq ($(origin NVCC),undefined)
NVCC := $(shell PATH="$$PATH:$${CUDA_HOME:-/usr/local/cuda}/bin" command -v nvcc)
# One that is older than 11.8, or refuses the host's compiler, must not cost the user the whole build.
NVCC_COMPLAINT := $(and $(NVCC),$(shell said=$$($(NVCC) $(NVCCFLAGS) -arch=sm_90 -E -x cu /dev/null 2>&1 >/dev/null) || \
	echo "$${said:-it failed}"))
ifneq ($(NVCC_COMPLAINT),)
$(warning building without CUDA, since $(NVCC) cannot build it (see docs/gpu.md): $(NVCC_COMPLAINT))
NVCC :=
endif
endif
CUDA_ARCHS ?= 80 90

# An empty file whose name stands for those choices, so that changing one rebuilds the device.
CUDA_CHOICE := $(BUILD)/nvcc-$(firstword $(shell echo '$(NVCC) $(CUDA_ARCHS)' | cksum))
$(CUDA_CHOICE):
	@mkdir -p $(@D) && rm -f $(@D)/nvcc-* && touch $@

ifeq ($(NVCC),)
SOURCES_engine += src/engine/cuda/absent.c
$(BUILD)/src/engine/cuda/absent.o: $(CUDA_CHOICE)
else
CUDA_SOURCES := $(filter-out %/absent.c,$(wildcard src/engine/cuda/*.c))
CUDA_KERNELS := $(patsubst %.cu,$(BUILD)/%.cu.o,$(wildcard src/engine/cuda/kernels/*.cu))
nvcc_says = $(shell $(NVCC) --dryrun -c any.cu 2>&1 | sed -n 's/^.. $(1)=//p' | tr -d '"')
CUDA_FOLDERS := $(filter-out %/stubs,$(call nvcc_says,LIBRARIES))
CUDA_CFLAGS := $(patsubst -I%,-isystem %,$(call nvcc_says,INCLUDES)) \
	-DCUDA_LIBRARY_FOLDER='"$(patsubst -L%,%,$(firstword $(CUDA_FOLDERS)))"'
SOURCES_engine += $(CUDA_SOURCES)
OBJECTS_engine += $(CUDA_KERNELS)
LIBS_engine += $(CUDA_FOLDERS) -lcudart_static -lstdc++ -ldl -lrt -lpthread

# No contraction, as on the CPU. The kernels use nothing newer than sm_80, so one translation serves every card.
OWN_NVCCFLAGS = -O2 -std=c++17 -fmad=false -Xptxas -warn-spills -Xcompiler -Wall,-Wextra \
	$(foreach code,compute_80 $(CUDA_ARCHS:%=sm_%),-gencode arch=compute_80,code=$(code)) \
	$(if $(filter -Werror,$(CFLAGS)),-Werror all-warnings -Xcompiler -Werror) -Iinclude -Isrc

$(BUILD)/src/engine/cuda/%.o $(BUILD)/src/engine/cuda/%.tidy: OWN_CFLAGS += $(CUDA_CFLAGS)
$(CUDA_SOURCES:%.c=$(BUILD)/%.o): $(CUDA_CHOICE)
$(CUDA_KERNELS): $(BUILD)/%.cu.o: %.cu src/engine/cuda/build.mk $(CUDA_CHOICE)
	@mkdir -p $(@D)
	$(call say,nvcc,$<) $(NVCC) $(OWN_NVCCFLAGS) $(call package_cflags) $(NVCCFLAGS) -MMD -MP -c -o $@ $<

-include $(CUDA_KERNELS:.o=.d)
endif
