// What pleat-opt says about a run, beyond the counts.
#pragma once

#include <iomanip>
#include <ostream>

#include "pleat/ir/queries.hpp"
#include "pleat/rewrite/report.hpp"

/// Prints how often each rule fired, and why each call that could have been folded or rewritten is still there.
inline void print_explanation(std::ostream& out, const pleat::Module& module, const pleat::Report& report) {
  out << (report.fired.empty() ? "No rule fired.\n" : "rules that fired:\n");
  for (const auto& [name, count] : report.fired) {
    out << "  " << std::left << std::setw(32) << name << std::right << std::setw(12) << count << '\n';
  }
  if (!report.refusals.empty()) out << "left as they are:\n";
  for (const pleat::Refusal& refusal : report.refusals) {
    std::string_view name = module[refusal.node].name;
    for (const pleat::NodeId user : module.users(refusal.node)) {
      if (name.empty() && module[user].as<pleat::Projection>() != nullptr) name = module[user].name;
    }
    out << "  " << pleat::escaped(refusal.op) << ' ' << pleat::in_quotes(name) << ": " << refusal.reason << '\n';
  }
}

/// Says so if a budget kept something from being folded or rewritten.
inline void print_spent_budget(std::ostream& out, const pleat::Report& report) {
  const auto count = std::ranges::count_if(report.refusals, [](const pleat::Refusal& refusal) {
    return refusal.reason.find("budget") != std::string::npos;
  });
  if (count > 0) out << "A budget kept " << count << " of the nodes as they are; see --explain and --max-growth.\n";
}
