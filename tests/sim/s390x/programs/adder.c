// A library that, like zDNN, uses the accelerator as soon as it is loaded.
#include "nnpa.h"

__attribute__((constructor)) static void start(void) { add_once(1); }

void add_in_library(void) { add_once(2); }
