# LLVM's own package insists on all of LLVM for one architecture. A cross build needs two of the
# target's libraries, and the build machine's lit and FileCheck.
set(LLVM_INSTALL_PREFIX /usr/lib/llvm-19)
set(LLVM_TOOLS_BINARY_DIR ${LLVM_INSTALL_PREFIX}/bin)
set(LLVM_LIBRARY_DIR ${WEIR_SYSROOT}/usr/lib/llvm-19/lib)
set(LLVM_INCLUDE_DIRS ${WEIR_SYSROOT}/usr/include/llvm-19 ${WEIR_SYSROOT}/usr/include/llvm-c-19)

add_library(LLVMSupport INTERFACE IMPORTED)
target_link_libraries(LLVMSupport INTERFACE
  ${LLVM_LIBRARY_DIR}/libLLVMSupport.a
  ${LLVM_LIBRARY_DIR}/libLLVMDemangle.a)
