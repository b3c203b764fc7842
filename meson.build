project('pleat', 'cpp', version: '0.1.0', license: 'MIT', meson_version: '>= 0.62',
  default_options: ['cpp_std=c++20', 'warning_level=3', 'optimization=2', 'debug=false'])

cpp = meson.get_compiler('cpp')
eigen = dependency('eigen3', version: '>= 3.4', include_type: 'system')
boost = dependency('boost', version: '>= 1.81', include_type: 'system')

pleat_dep = declare_dependency(include_directories: 'include', dependencies: [boost, eigen])
meson.override_dependency('pleat', pleat_dep)
if meson.is_subproject()
  subdir_done()
endif

install_subdir('include/pleat', install_dir: get_option('includedir'))
import('pkgconfig').generate(name: 'pleat', description: 'Rewriting of tensor programs, in C++20',
  requires: 'eigen3 >= 3.4', install_dir: get_option('datadir') / 'pkgconfig')

# Only pleat/onnx.hpp needs protozero, and so the examples and tests do.
cpp.has_header('protozero/pbf_reader.hpp', required: true)
add_project_arguments('-Wshadow', '-Wconversion', '-ffp-contract=off', language: 'cpp')

# Lists the files of the current folder that fit a pattern. Run `meson setup --reconfigure` after adding one.
glob = [find_program('sh'), '-c', 'cd "$MESON_SOURCE_ROOT/$MESON_SUBDIR" && printf "%s\\n" $0']

subdir('examples')
subdir('tests')
