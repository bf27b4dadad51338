// The command line, as a function: the program and the Python package both call it.
#pragma once

#include <string>
#include <vector>

namespace nnpa::cli {

/// Takes the arguments after the program's name and returns the exit status. Throws nothing.
/// While it runs, Ctrl-C ends the process.
int main(const std::vector<std::string>& arguments);

}  // namespace nnpa::cli
