// Keeps this released path working for programs that include it.
#pragma once

#include "nnpa/traces/formats/trace_file.hpp"
