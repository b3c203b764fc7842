// All of pleat, with .onnx files. It also needs protozero.
#pragma once

#include "pleat/onnx/load.hpp"
#include "pleat/onnx/save.hpp"
#include "pleat/pleat.hpp"
