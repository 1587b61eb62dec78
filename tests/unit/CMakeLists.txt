add_subdirectory(fill)
add_subdirectory(runtime)
