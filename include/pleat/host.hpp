// The core, and running its pipelines on a host compiler's own graphs. It needs only Boost's headers.
#pragma once

#include "pleat/support/warnings.hpp"

PLEAT_BEGIN_HEADER

#include "pleat/core.hpp"
#include "pleat/host/run.hpp"

PLEAT_END_HEADER
