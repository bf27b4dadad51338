// Keeps this released path working for programs that include it.
#pragma once

#include "nnpa/sim/host/work.hpp"
