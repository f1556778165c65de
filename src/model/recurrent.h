/* The mixers that look back through a state or a convolution. */
#pragma once

#include "model/loader.h"

void recurrent_describe_delta_net(loader *l, layer *out);
void recurrent_describe_short_conv(loader *l, layer *out);
void recurrent_describe_mamba(loader *l, layer *out);
void recurrent_describe_rwkv(loader *l, layer *out); /* With the shift of its feed-forward part's input. */
