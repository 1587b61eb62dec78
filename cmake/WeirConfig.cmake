# Defines Weir::weir, the shared library, and Weir::weir_static.
include(CMakeFindDependencyMacro)
find_dependency(absl)
include("${CMAKE_CURRENT_LIST_DIR}/WeirTargets.cmake")
