// The public C++ interface. What this includes is what gets installed.
#pragma once

#include "nnpa/runtime/graph/option_text.hpp"
#include "nnpa/runtime/session/compare.hpp"
#include "nnpa/runtime/session/config_file.hpp"
#include "nnpa/runtime/session/inputs.hpp"
#include "nnpa/runtime/session/session.hpp"
#include "nnpa/runtime/session/sweep.hpp"
#include "nnpa/runtime/session/tensor_files.hpp"
#include "nnpa/runtime/session/verify.hpp"
#include "nnpa/traces/trace_file.hpp"
