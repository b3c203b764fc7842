simplify: simplify.cpp
	$(CXX) -std=c++20 $$(pkg-config --cflags pleat) $< -o $@
