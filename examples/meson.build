# The operator set is compiled once, for the command, the examples and the tests.
operator_sources = []
command_sources = []
foreach source : run_command(glob, 'opt/*.cpp', check: true).stdout().split()
  if source.endswith('_operators.cpp') or source.endswith('/files.cpp')
    operator_sources += source
  else
    command_sources += source
  endif
endforeach
operators = declare_dependency(include_directories: 'opt', dependencies: pleat_dep,
  link_with: static_library('pleat-operators', operator_sources, dependencies: pleat_dep))

model = files('transformer.onnx')
pleat_opt = executable('pleat-opt', command_sources, dependencies: [operators, dependency('CLI11')], install: true)
test('pleat-opt', pleat_opt, args: [model, '-o', 'transformer.onnx'])

# The sources, each with the arguments of its test.
examples = {
  'build_and_fold.cpp': [],
  'specialize.cpp': [],
  'write_a_rule.cpp': [],
  'add_an_operator.cpp': [],
  'write_an_analysis.cpp': [],
  'simplify_onnx.cpp': [model, 'simplified.onnx'],
  'loop_kernels.cpp': [],
  'host/embed_in_toy.cpp': [],
}

# ONNX's C++ library is of use only where it links, with this compiler's standard library.
onnx = [declare_dependency(compile_args: ['-DONNX_NAMESPACE=onnx', '-DONNX_ML=1'])]
foreach name : ['onnx', 'onnx_proto', 'protobuf']
  onnx += cpp.find_library(name, required: false)
endforeach
if cpp.links('#include <onnx/common/ir.h>\nint main() { onnx::Symbol(std::string("Add")); }', dependencies: onnx)
  examples += {'host/embed_in_onnx.cpp': [model, 'embedded.onnx']}
endif

fs = import('fs')
foreach source, arguments : examples
  names_all = fs.read(source).contains('{pl::onnx::operators}')
  program = executable(fs.stem(source), source, override_options: ['optimization=0'],
    dependencies: [operators, source.endswith('in_onnx.cpp') ? onnx : []],
    cpp_args: names_all ? ['-include', meson.current_source_dir() / 'shared_operators.hpp'] : [])
  test(fs.stem(source), program, args: arguments)
endforeach
