find_package(zydis REQUIRED)

# The measuring behind `optdriver bench`, which the programs in bench/ share.
weir_library(weir_measure
  SOURCES contender.cpp instruction_counts.cpp race.cpp
  DEPENDS weir_execution)
target_link_libraries(weir_measure PRIVATE Zydis::Zydis)
