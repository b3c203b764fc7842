// Running a fuzz target on files, without libFuzzer.
#pragma once

#include <fstream>
#include <iostream>
#include <sstream>

#include "targets.hpp"

namespace fuzz {

/// The `main` of a program that is named after its target and is given files. It also fails if most are refused, since
/// they would then test little.
inline int replay(int argc, char** argv) {
  int accepted = 0;
  for (int i = 1; i < argc; ++i) {
    std::ostringstream bytes;
    bytes << std::ifstream(argv[i], std::ios::binary).rdbuf();
    try {
      accepted += exercise(target_named(argv[0]), bytes.view()) ? 1 : 0;
    } catch (const std::exception& error) {
      std::cerr << argv[i] << ": " << error.what() << '\n';
      return 1;
    }
  }
  std::cout << argv[0] << ": " << accepted << " of " << argc - 1 << " inputs were read and written\n";
  return 2 * accepted >= argc ? 0 : 1;
}

}  // namespace fuzz
