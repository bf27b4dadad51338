// The public C++ interface. What this includes is what gets installed.
#pragma once

#include "nnpa/runtime/data/inputs.hpp"
#include "nnpa/runtime/data/tables.hpp"
#include "nnpa/runtime/data/tensor_files.hpp"
#include "nnpa/runtime/graph/option_text.hpp"
#include "nnpa/runtime/session/config_file.hpp"
#include "nnpa/runtime/session/session.hpp"
#include "nnpa/runtime/studies/advice.hpp"
#include "nnpa/runtime/studies/check.hpp"
#include "nnpa/runtime/studies/compare.hpp"
#include "nnpa/runtime/studies/estimate.hpp"
#include "nnpa/runtime/studies/sweep.hpp"
#include "nnpa/runtime/studies/verify.hpp"
#include "nnpa/traces/analysis/trace_analysis.hpp"
#include "nnpa/traces/formats/trace_file.hpp"
#include "nnpa/traces/log/logger.hpp"
