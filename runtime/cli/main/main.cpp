// The nnpa-sim program.
#include "nnpa/runtime/cli/cli.hpp"

int main(int argc, char** argv) { return nnpa::cli::main({argv + 1, argv + argc}); }
