// The IR, its analyses, the rewriter and the rules, without any operator. It needs only Boost's headers.
#pragma once

#include "pleat/support/warnings.hpp"

PLEAT_BEGIN_HEADER

#include "pleat/analysis/structural.hpp"
#include "pleat/analysis/variables.hpp"
#include "pleat/analysis/verify.hpp"
#include "pleat/eval/interpreter.hpp"
#include "pleat/rewrite/copier.hpp"
#include "pleat/rewrite/pattern.hpp"
#include "pleat/rules/assume.hpp"
#include "pleat/rules/bind.hpp"
#include "pleat/rules/cse.hpp"
#include "pleat/rules/dce.hpp"
#include "pleat/rules/fold.hpp"
#include "pleat/rules/inline.hpp"
#include "pleat/rules/protect.hpp"
#include "pleat/rules/select_results.hpp"
#include "pleat/tensor/dlpack.hpp"
#include "pleat/tensor/npy.hpp"
#include "pleat/text/graphviz.hpp"
#include "pleat/text/parse.hpp"
#include "pleat/text/print.hpp"

PLEAT_END_HEADER
