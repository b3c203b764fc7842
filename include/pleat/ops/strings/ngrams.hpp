// TfIdfVectorizer.
#pragma once

#include <map>

#include "pleat/ops/operand_checks.hpp"

namespace pleat::onnx {

/// Counts, in each row of integers or strings, the n-grams of a pool. Their items may be evenly spread out.
struct TfIdfVectorizer {
  static constexpr Signature signature{.name = "TfIdfVectorizer", .versions = since(9)};
  std::int64_t max_gram_length = 0;
  std::int64_t max_skip_count = -1;
  std::int64_t min_gram_length = 0;
  std::string mode{};
  Ints ngram_counts{};
  Ints ngram_indexes{};
  Ints pool_int64s{};
  std::vector<std::string> pool_strings{};
  std::vector<float> weights{};
  static constexpr auto fields(auto list) {
    using Self = TfIdfVectorizer;
    return list(field("max_gram_length", &Self::max_gram_length), field("max_skip_count", &Self::max_skip_count),
                field("min_gram_length", &Self::min_gram_length), field("mode", &Self::mode),
                field("ngram_counts", &Self::ngram_counts), field("ngram_indexes", &Self::ngram_indexes),
                field("pool_int64s", &Self::pool_int64s), field("pool_strings", &Self::pool_strings),
                field("weights", &Self::weights));
  }

  Type infer(Inference& in) const {
    if (min_gram_length < 1 || max_gram_length < min_gram_length || max_skip_count < 0) {
      return in.invalid("a length or the number of skips is missing or out of range");
    }
    if (mode != "TF" && mode != "IDF" && mode != "TFIDF") return in.invalid("mode has an unknown value");
    if (ngram_indexes.empty() || std::ranges::min(ngram_indexes) < 0)
      return in.invalid("ngram_indexes is empty or negative");
    if (pool_int64s.empty() == pool_strings.empty()) return in.invalid("it needs exactly one pool");
    if (pool_strings.empty()) require_indices(in, 0);
    if (pool_int64s.empty()) require_element_type(in, 0, DType::string);
    if (!in[0].has_rank()) return in.types().tensor(DType::f32);
    if (in[0].rank() > 2) return in.invalid("the operand has more than two axes");
    const Dim width = Dim(std::ranges::max(ngram_indexes)) + 1;
    return in.types().tensor(DType::f32, in[0].rank() == 2 ? Dims{in[0][0], width} : Dims{width});
  }

  std::int64_t work(const Evaluation& in) const {
    const std::int64_t length = row_length(in[0]);
    return saturating_multiply(saturating_multiply(in[0].count(), std::min(max_skip_count, length) + 1),
                               std::min(max_gram_length, length));
  }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    if (!has_agreed_weights()) return decline("runtimes disagree on which weight an n-gram has");
    const auto [pool, items] = pool_strings.empty() ? std::pair(pool_int64s, *in.ints(0)) : numbered(in[0].dense());
    const std::optional<Trie> trie = trie_of(pool);
    if (!trie) return decline("the pool does not fit its counts and indexes, or has an n-gram twice");
    NewTensor result = NewTensor::zeros(DType::f32, in.shape());
    const std::size_t length = to_index(row_length(in[0]));
    auto* scores = result.data<float>();
    for (std::size_t first = 0; first < items.size(); first += length, scores += result.shape().back()) {
      score_row(*trie, Span<std::int64_t>(items).subspan(first, length), scores);
    }
    return result;
  }

 private:
  struct Prefix {
    std::size_t id;
    // The number of the n-gram that ends here, if one does.
    std::optional<std::size_t> ngram{};
  };
  // Leads from the id of a prefix, which is 0 for the empty one, and an item to the longer prefix.
  using Trie = std::map<std::pair<std::size_t, std::int64_t>, Prefix>;

  static std::int64_t row_length(const Tensor& rows) { return rows.rank() == 0 ? 1 : rows.shape().back(); }

  // The specification finds a weight by the n-gram's place in the pool, and onnxruntime by its place in the result.
  bool has_agreed_weights() const {
    if (mode == "TF" || weights.empty()) return true;
    return std::ranges::equal(weights, ngram_indexes, [&](float weight, std::int64_t index) {
      return index < std::ssize(weights) && weight == weights[to_index(index)];
    });
  }

  // The pool and `strings`, with a number for each different string.
  std::pair<Ints, Ints> numbered(const Tensor& strings) const {
    HashMap<std::string_view, std::int64_t> numbers;
    const auto number_all = [&](Span<std::string> words) {
      Ints all;
      for (const std::string& word : words) all.push_back(numbers.emplace(word, std::ssize(numbers)).first->second);
      return all;
    };
    return {number_all(pool_strings), number_all(strings.values<std::string>())};
  }

  std::optional<Trie> trie_of(const Ints& pool) const {
    Trie trie;
    std::size_t ngram = 0;
    for (std::size_t length = 1; length <= ngram_counts.size(); ++length) {
      const std::int64_t first = ngram_counts[length - 1];
      const std::int64_t end = length < ngram_counts.size() ? ngram_counts[length] : std::ssize(pool);
      if (first < 0 || end < first || end > std::ssize(pool) || to_index(end - first) % length != 0)
        return std::nullopt;
      for (std::size_t start = to_index(first); start < to_index(end); start += length) {
        Prefix root{0};
        Prefix* prefix = &root;
        for (std::size_t i = start; i < start + length; ++i) {
          prefix = &trie.try_emplace({prefix->id, pool[i]}, Prefix{trie.size() + 1}).first->second;
        }
        if (prefix->ngram) return std::nullopt;
        prefix->ngram = ngram++;
      }
    }
    return ngram <= ngram_indexes.size() ? std::optional(std::move(trie)) : std::nullopt;
  }

  void score_row(const Trie& trie, Span<std::int64_t> row, float* scores) const {
    const bool is_weighted = mode != "TF" && !weights.empty();
    const bool counts = mode != "IDF";
    for (std::size_t step = 1; step <= row.size() && to_signed(step - 1) <= max_skip_count; ++step) {
      // A single item is the same at every step, and counts once.
      const std::int64_t shortest = std::max<std::int64_t>(min_gram_length, step > 1 ? 2 : 1);
      for (std::size_t start = 0; start < row.size(); ++start) {
        std::size_t id = 0;
        std::int64_t length = 1;
        for (std::size_t i = start; i < row.size() && length <= max_gram_length; i += step, ++length) {
          const auto found = trie.find({id, row[i]});
          if (found == trie.end()) break;
          id = found->second.id;
          const auto& ngram = found->second.ngram;
          if (!ngram || length < shortest) continue;
          float& score = scores[ngram_indexes[*ngram]];
          score = (counts ? score : 0) + (is_weighted ? weights[*ngram] : 1);
        }
      }
    }
  }
};

}  // namespace pleat::onnx
