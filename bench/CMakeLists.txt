add_subdirectory(gc)
