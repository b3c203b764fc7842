// Reading the facts that --assume states.
#pragma once

#include <charconv>
#include <string>

#include "pleat/rules/assume.hpp"

/// The fact `NAME>=N`, with any comparison but `!=`, or `NAME%M==R`. Raises an error for other text.
inline pleat::Assumption read_fact(const std::string& text) {
  const auto refuse = [&] {
    pleat::fail("--assume takes a fact such as 'seq>=1' or 'height%32==0', and not ", pleat::in_quotes(text));
  };
  const auto trimmed = [](std::string_view part) {
    part.remove_prefix(std::min(part.find_first_not_of(' '), part.size()));
    return part.substr(0, part.find_last_not_of(' ') + 1);
  };
  const auto number = [&](std::string_view part) {
    part = trimmed(part);
    std::int64_t value = 0;
    const auto [stop, problem] = std::from_chars(part.data(), part.data() + part.size(), value);
    if (problem != std::errc() || stop != part.data() + part.size() || value < 0 || value == INT64_MAX) refuse();
    return value;
  };
  const std::string_view all = text;
  const std::size_t sign = all.find_first_of("<>=");
  const std::size_t right = all.find_first_not_of("<>=", sign);
  if (right == std::string_view::npos) refuse();
  const std::string_view relation = all.substr(sign, right - sign);
  const std::size_t percent = std::min(all.find('%'), sign);
  const std::int64_t value = number(all.substr(right));
  pleat::Assumption fact{std::string(trimmed(all.substr(0, percent)))};
  if (percent < sign) {
    if (relation != "==") refuse();
    fact.modulus = number(all.substr(percent + 1, sign - percent - 1));
    fact.remainder = value;
  } else if (relation == "==") {
    fact.bounds = {value, value};
  } else if (relation == ">=" || relation == ">") {
    fact.bounds.low = relation == ">" ? value + 1 : value;
  } else if (relation == "<=" || relation == "<") {
    fact.bounds.high = relation == "<" ? value - 1 : value;
  } else {
    refuse();
  }
  return fact;
}
