# The measuring behind `optdriver bench`, which the programs in bench/ share.
weir_library(weir_measure
  SOURCES contender.cpp instruction_counts.cpp race.cpp
  DEPENDS weir_execution)

if(WEIR_HOST STREQUAL "x86_64")
  find_package(zydis REQUIRED)
  target_link_libraries(weir_measure PRIVATE Zydis::Zydis)
endif()
