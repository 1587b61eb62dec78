# Sets WEIR_HOST to the architecture that the build will run on, and WEIR_BACKENDS to those it
# compiles for.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  set(WEIR_HOST aarch64)
  set(weir_on_x86_64 OFF)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64)$")
  set(WEIR_HOST x86_64)
  set(weir_on_x86_64 ON)
else()
  message(FATAL_ERROR "Weir runs on x86-64 and AArch64, not on ${CMAKE_SYSTEM_PROCESSOR}")
endif()

# Xbyak is packaged for x86-64 alone.
option(WEIR_BACKEND_X86_64 "Build the x86-64 back end, with Xbyak and Zydis" ${weir_on_x86_64})
option(WEIR_BACKEND_AARCH64 "Build the AArch64 back end, with VIXL" ON)

set(WEIR_BACKENDS)
if(WEIR_BACKEND_X86_64)
  list(APPEND WEIR_BACKENDS x86_64)
endif()
if(WEIR_BACKEND_AARCH64)
  list(APPEND WEIR_BACKENDS aarch64)
endif()
if(NOT WEIR_BACKENDS)
  message(FATAL_ERROR "Turn on WEIR_BACKEND_X86_64, WEIR_BACKEND_AARCH64 or both")
endif()
