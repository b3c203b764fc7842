doctest = dependency('doctest', required: false, disabler: true)
if not cpp.has_header('dlpack/dlpack.h')
  subdir_done()
endif

unit_tests = executable('unit-tests', run_command(glob, 'unit/*.cpp', check: true).stdout().split(),
  dependencies: [operators, doctest, dependency('threads')], override_options: ['optimization=0'])
test('unit', unit_tests, timeout: 1200)
