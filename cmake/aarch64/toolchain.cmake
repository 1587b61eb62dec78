# Cross-builds for AArch64 on Debian, and runs what it builds under qemu-user. The libraries come
# from the folder that unpack_sysroot.sh fills.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)

cmake_path(SET WEIR_SYSROOT NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../build-aarch64/sysroot)
set(weir_sysroot_libraries ${WEIR_SYSROOT}/usr/lib/aarch64-linux-gnu)

set(CMAKE_FIND_ROOT_PATH ${WEIR_SYSROOT})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES ${WEIR_SYSROOT}/usr/include/aarch64-linux-gnu)
set(CMAKE_EXE_LINKER_FLAGS_INIT -Wl,-rpath-link,${weir_sysroot_libraries})
set(ENV{PKG_CONFIG_LIBDIR} ${weir_sysroot_libraries}/pkgconfig)
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${WEIR_SYSROOT})
set(LLVM_DIR ${CMAKE_CURRENT_LIST_DIR} CACHE PATH "")

# QEMU_CPU in the environment picks the processor. qemu never frees what it records about a page,
# so with no bound on the address space, tests that map many heaps would run it out of memory.
set(CMAKE_CROSSCOMPILING_EMULATOR
  qemu-aarch64 -R 64G -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH=${weir_sysroot_libraries})
