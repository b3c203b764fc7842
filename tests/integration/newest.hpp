// Stands in front of each file that is to be compiled with the newest libraries, and fails if it is not.
#pragma once

#include <boost/version.hpp>

#if BOOST_VERSION < 108900 || !__has_include(<Eigen/Version>)
#error "this needs Boost 1.89 or later, and Eigen 5"
#endif
