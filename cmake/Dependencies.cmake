find_package(absl REQUIRED)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(FFI REQUIRED IMPORTED_TARGET GLOBAL libffi)
find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)

# The compiler uses only LLVM's ADT and Support, linked statically.
add_library(weir_llvm_support INTERFACE)
target_include_directories(weir_llvm_support SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(weir_llvm_support INTERFACE LLVMSupport)
