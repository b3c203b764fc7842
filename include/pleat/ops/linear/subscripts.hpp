// The equation of an Einsum, parsed.
#pragma once

#include "pleat/support/error.hpp"
#include "pleat/tensor/strides.hpp"

namespace pleat::onnx {
namespace detail {

// The labels of one side of a comma or arrow: the letters' codes, and `ellipsis` at most once.
struct EinsumTerm {
  static constexpr std::int64_t ellipsis = -1;
  Ints labels;

  bool has_ellipsis() const { return std::ranges::count(labels, ellipsis) > 0; }

  static std::optional<EinsumTerm> parse(std::string_view text) {
    EinsumTerm term;
    while (!text.empty() && term.labels.size() <= limits::rank) {
      const char letter = text.front();
      const bool is_ellipsis = text.starts_with("...") && !term.has_ellipsis();
      if (!is_ellipsis && (letter < 'a' || letter > 'z') && (letter < 'A' || letter > 'Z')) break;
      term.labels.push_back(is_ellipsis ? ellipsis : letter);
      text.remove_prefix(is_ellipsis ? 3 : 1);
    }
    return text.empty() ? std::optional(term) : std::nullopt;
  }

  // The `width` axes of the ellipsis are labelled up to -1, so that those of all terms line up at the right.
  Ints expanded(std::size_t width) const {
    Ints result;
    for (const std::int64_t label : labels) {
      if (label != ellipsis) result.push_back(label);
      for (std::int64_t axis = -to_signed(width); label == ellipsis && axis < 0; ++axis) result.push_back(axis);
    }
    return result;
  }
};

// What an equation without an arrow gives: the ellipsis, and then the letters that occur once, in order.
inline EinsumTerm implied_term(std::string_view text) {
  EinsumTerm term{{EinsumTerm::ellipsis}};
  for (char letter = 'A'; letter <= 'z'; ++letter) {
    if (std::ranges::count(text, letter) == 1) term.labels.push_back(letter);
  }
  return term;
}

}  // namespace detail

/// An Einsum's equation with a label for each axis. The labels are numbered from 0, those of the result first.
struct Subscripts {
  /// The labels of each operand's axes.
  std::vector<Ints> operands{};
  /// The rank of the result. Labels from this one on are summed over.
  std::size_t rank = 0;
  /// The number of labels.
  std::size_t labels = 0;
  /// True if the result's axes are in an alphabetical order that mixes cases, which runtimes sort differently.
  bool is_ambiguous = false;

  /// Parses `equation` for operands of the given `ranks`. A rank may be missing only for a term without an ellipsis;
  /// else there are no `operands`.
  static Result<Subscripts> parse(std::string equation, Span<std::optional<std::size_t>> ranks) {
    std::erase(equation, ' ');
    const std::size_t arrow = equation.find("->");
    std::string_view rest = std::string_view(equation).substr(0, arrow);
    if (std::ranges::count(rest, ',') + 1 != std::ssize(ranks))
      return decline("there is not one term for each operand");
    const bool is_implied = arrow == std::string::npos;
    const auto result = is_implied ? detail::implied_term(rest)
                                   : detail::EinsumTerm::parse(std::string_view(equation).substr(arrow + 2));
    if (!result) return decline("the equation is malformed");

    Subscripts parsed;
    std::size_t widest = 0;
    for (const std::optional<std::size_t>& rank : ranks) {
      const std::size_t comma = std::min(rest.find(','), rest.size());
      const auto term = detail::EinsumTerm::parse(rest.substr(0, comma));
      rest.remove_prefix(std::min(comma + 1, rest.size()));
      if (!term) return decline("the equation is malformed");
      if (!rank && term->has_ellipsis()) return Subscripts{};
      const std::size_t letters = term->labels.size() - (term->has_ellipsis() ? 1 : 0);
      const std::size_t width = std::max(rank.value_or(0), letters) - letters;
      parsed.operands.push_back(term->expanded(width));
      if (rank && parsed.operands.back().size() != *rank) return decline("a term does not fit its operand's rank");
      widest = std::max(widest, width);
    }
    if (widest > 0 && !result->has_ellipsis()) return decline("the result's term lacks the ellipsis");
    const auto has_letter = [&](char first, char last) {
      return std::ranges::any_of(result->labels, [=](std::int64_t label) { return label >= first && label <= last; });
    };
    parsed.is_ambiguous = is_implied && has_letter('a', 'z') && has_letter('A', 'Z');
    if (!parsed.renumber(result->expanded(widest))) return decline("a label of the result is repeated or unknown");
    return parsed;
  }

 private:
  // False unless each label of the result is found in an operand, which the second of two equal ones never is.
  bool renumber(Ints order) {
    rank = order.size();
    SmallVector<bool> found(rank, false);
    for (Ints& operand : operands) {
      for (std::int64_t& label : operand) {
        const std::size_t number = to_index(std::ranges::find(order, label) - order.begin());
        if (number == order.size()) order.push_back(label);
        if (number < rank) found[number] = true;
        label = to_signed(number);
      }
    }
    labels = order.size();
    return std::ranges::count(found, false) == 0;
  }
};

}  // namespace pleat::onnx
