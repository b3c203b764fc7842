project('consumer', 'cpp', default_options: ['cpp_std=c++20', 'buildtype=plain'])

executable('simplify', 'simplify.cpp', dependencies: dependency('pleat', fallback: 'pleat'))
