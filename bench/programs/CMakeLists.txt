# The benchmarks' Java programs, and the kernels among them as Weir text. Tests use both too.
set(classes ${CMAKE_CURRENT_BINARY_DIR}/classes)
set(texts ${CMAKE_CURRENT_BINARY_DIR}/kernels)
set(WEIR_BENCH_CLASSES ${classes} PARENT_SCOPE)
set(WEIR_KERNEL_FOLDER ${texts} PARENT_SCOPE)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.java)
# The option lets the HotSpot runner use Unsafe without a warning.
weir_java_classes(weir_bench_classes FOLDER ${classes} OPTIONS -XDignore.symbol.file
  SOURCES ${sources})

# For each, kernels.NAME.kernel.weir has that method alone, and kernels.NAME.check.weir is a whole
# program.
file(GLOB kernels RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/kernels kernels/*.java)
list(TRANSFORM kernels REPLACE "(.*)[.]java" "kernels.\\1")
list(REMOVE_ITEM kernels kernels.Data)
foreach(kernel IN LISTS kernels)
  foreach(method ${kernel}.kernel ${kernel}.check)
    list(APPEND commands
      COMMAND weirjvm -cp ${classes} --emit=${method} ${kernel}.check > ${texts}/${method}.weir)
  endforeach()
endforeach()
add_custom_command(OUTPUT ${texts}.stamp
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${texts}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${texts}
  ${commands}
  COMMAND ${WEIR_JDK}/bin/java -cp ${classes} hotspot.Check ${kernels} > ${texts}/results
  COMMAND ${CMAKE_COMMAND} -E touch ${texts}.stamp
  DEPENDS weirjvm weir_bench_classes ${classes}.stamp
  COMMENT "Writing the kernels as Weir text" VERBATIM)
add_custom_target(weir_kernel_texts ALL DEPENDS ${texts}.stamp)
