# Each examples/<name>.cpp is the target <name>, and with --quick the test example.<name>.

add_custom_target(fuse_examples)

file(GLOB example_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/examples/*.cpp")
foreach(source IN LISTS example_sources)
  cmake_path(GET source STEM name)
  fuse_add_program(${name} "examples/${name}" "${source}")
  add_dependencies(fuse_examples ${name})
  add_test(NAME example.${name} COMMAND ${name} --quick)
  set_tests_properties(example.${name} PROPERTIES LABELS example)
endforeach()
