// All of pleat, with .onnx files. It also needs protozero.
#pragma once

#include "pleat/onnx/files.hpp"
#include "pleat/pleat.hpp"
