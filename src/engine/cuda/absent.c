/* Takes the place of this folder in a build without nvcc. */
#include "engine/cuda/open.h"

int cuda_count_cards(errbuf *err) {
    error_format(err, false, "this program was built without CUDA; build it again where nvcc is installed");
    return 0;
}

char *cuda_name_card(G_GNUC_UNUSED int number, errbuf *err) {
    cuda_count_cards(err);
    return NULL;
}

device *cuda_open(G_GNUC_UNUSED int number, G_GNUC_UNUSED const engine_options *options, errbuf *err) {
    cuda_count_cards(err);
    return NULL;
}
