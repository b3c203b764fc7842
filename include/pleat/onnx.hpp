// All of pleat, with .onnx files. It also needs protozero.
#pragma once

#include "pleat/support/warnings.hpp"

PLEAT_BEGIN_HEADER

#include "pleat/onnx/files.hpp"
#include "pleat/pleat.hpp"

PLEAT_END_HEADER
