/* Settings that a family spells in a way of its own, or that its GGUFs leave out. Each is a family's `mend`. */
#pragma once

typedef struct loader loader;

void quirks_gemma3(loader *l);
void quirks_deepseek(loader *l);
void quirks_llama4(loader *l);
void quirks_nemotron(loader *l);
void quirks_lfm(loader *l);
void quirks_zaya(loader *l);
void quirks_rwkv(loader *l);
