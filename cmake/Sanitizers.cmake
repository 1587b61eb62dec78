# One build serves the tests and the libFuzzer targets: see the preset `sanitize`.
if(WEIR_SANITIZE)
  add_compile_options(-O1 -gline-tables-only -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_compile_options(-Wno-deprecated-declarations)  # Clang flags libstdc++ 12's own stable_sort.
  # A program in C needs the runtime for C++ too, on behalf of libweir.
  add_link_options(-fsanitize=address,undefined $<$<LINK_LANGUAGE:C>:--driver-mode=g++>)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
endif()

# weir_fuzz_target(name SOURCES file... DEPENDS target...)
# Without libFuzzer a target is only compiled, so that it stays in step.
function(weir_fuzz_target name)
  if(WEIR_SANITIZE)
    weir_executable(${name} ${ARGN})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    weir_library(${name} ${ARGN})
  endif()
endfunction()

# weir_cover(TARGETS target... [OPTIONS flag...]): libFuzzer steers by the coverage of these.
function(weir_cover)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "" "TARGETS;OPTIONS")
  if(WEIR_SANITIZE)
    foreach(target IN LISTS arg_TARGETS)
      target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link ${arg_OPTIONS})
    endforeach()
  endif()
endfunction()
