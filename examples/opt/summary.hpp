// The before-and-after table that pleat-opt prints.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iomanip>
#include <map>
#include <ostream>
#include <string>
#include <vector>

#include "pleat/support/strings.hpp"

/// A model's operators and size at one moment.
struct Snapshot {
  std::map<std::string, std::int64_t> operators;
  std::int64_t bytes = 0;
  /// The file that holds its weights, if that is not the model itself.
  std::string data_file{};
};

/// Prints the operators whose counts changed most, and then the totals.
inline void print_summary(std::ostream& out, const Snapshot& before, const Snapshot& after) {
  struct Row {
    std::string label;
    std::int64_t before = 0;
    std::int64_t after = 0;
  };
  std::map<std::string, Row> by_name;
  for (const auto& [name, count] : before.operators) by_name[name].before = count;
  for (const auto& [name, count] : after.operators) by_name[name].after = count;
  std::vector<Row> changed;
  changed.reserve(by_name.size());
  for (const auto& [name, row] : by_name) changed.push_back({pleat::escaped(name), row.before, row.after});
  std::ranges::sort(changed, {},
                    [](const Row& row) { return std::pair(-std::abs(row.before - row.after), row.label); });

  constexpr std::size_t most_rows = 12;
  std::vector<Row> rows;
  Row others{"other operators"};
  Row total{"all nodes"};
  for (const Row& row : changed) {
    const bool listed = row.before != row.after && rows.size() < most_rows;
    if (listed) rows.push_back(row);
    others = {others.label, others.before + (listed ? 0 : row.before), others.after + (listed ? 0 : row.after)};
    total = {total.label, total.before + row.before, total.after + row.after};
  }
  if (!rows.empty() && others.before + others.after > 0) rows.push_back(others);
  rows.push_back(total);
  rows.push_back({"bytes", before.bytes, after.bytes});

  const auto print = [&](const std::string& label, const auto& left, const auto& right) {
    out << std::left << std::setw(22) << label << std::right << std::setw(12) << left << std::setw(12) << right << '\n';
  };
  print("", "before", "after");
  for (const Row& row : rows) print(row.label, row.before, row.after);
  if (!after.data_file.empty()) out << "The weights are in " << pleat::escaped(after.data_file) << ".\n";
}
