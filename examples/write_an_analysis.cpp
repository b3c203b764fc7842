// Write an analysis as a visitor: the longest chain of calls behind each value.
#include <iostream>
#include <pleat/pleat.hpp>

namespace pl = pleat;

namespace {

// An analysis is a table beside the module. A node comes after its operands, so one walk fills it.
void find_depths(const pl::Module& module, pl::RegionId region, pl::SideTable<pl::NodeId, int>& depths) {
  const auto through = [&](pl::RegionId inner) {
    find_depths(module, inner, depths);
    return depths[module[inner].last];
  };
  for (const pl::NodeId id : module.nodes(region)) {
    int behind = 0;
    for (const pl::NodeId operand : module.operands(id)) behind = std::max(behind, depths.get(operand));
    // Without the last handler, the compiler would name the kinds of node that have none.
    const int depth = pl::visit(
        module[id], [&](const pl::Call&) { return behind + 1; },
        [&](const pl::If& branch) {
          return std::max({behind, through(branch.then_region), through(branch.else_region)});
        },
        [&](const auto&) { return behind; });
    depths[id] = depth;
  }
}

}  // namespace

int main() {
  pl::Context context{pl::operators<pl::onnx::Add, pl::onnx::Neg>};
  const pl::Module module = *pl::parse_text(context, R"(pleat 1
    public fn @main(%x: f32[n], %c: bool[]) {
      %y = if %c { return Neg(Neg(%x)) } else { return %x }
      return Add(%y, Neg(%x))
    })");

  const pl::RegionId body = module[module.find("main")].body;
  pl::SideTable<pl::NodeId, int> depths;
  find_depths(module, body, depths);
  const int longest = depths[module[body].last];
  std::cout << "the longest chain has " << longest << " calls\n";
  return longest == 3 ? 0 : 1;
}
