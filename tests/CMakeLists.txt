find_package(GTest REQUIRED)

add_subdirectory(unit)
add_subdirectory(lit)
add_subdirectory(fuzz)
add_subdirectory(package)
