# It links the IR alone, so it cannot share a mistake with the passes that it checks.
weir_library(weir_check
  SOURCES
    backward_search.cpp
    batches.cpp
    check_barriers.cpp
    demands.cpp
    filtering_barriers.cpp
    following_barriers.cpp
    known_states.cpp
    preceding_barriers.cpp
    values.cpp
  DEPENDS weir_ir)
