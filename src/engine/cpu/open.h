/* The CPU as a device. */
#pragma once

#include "engine/device.h"

device *cpu_open(const engine_options *options, errbuf *err);
