// The operators on text.
#pragma once

#include "pleat/support/warnings.hpp"

PLEAT_BEGIN_HEADER

#include "pleat/ops/strings/ngrams.hpp"
#include "pleat/ops/strings/text.hpp"

namespace pleat::onnx {

/// The operators on text.
inline constexpr OperatorSet<StringConcat, StringSplit, StringNormalizer, RegexFullMatch, TfIdfVectorizer>
    string_operators{};

}  // namespace pleat::onnx

PLEAT_END_HEADER
