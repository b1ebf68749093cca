# The library fuse_emulated_gpu, which tests/emulation/emulated_gpu.hpp describes.

set(folder "${PROJECT_BINARY_DIR}/emulation")
set(flags ${fuse_bare_flags} -fPIC -fvisibility=hidden -Wno-attributes)
if(FUSE_SANITIZE)
  list(APPEND flags -fsanitize=address)
endif()

# Most of a kernel's time would go to these headers, so they are compiled once.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/include/fuse/kernel/*"
     "${PROJECT_SOURCE_DIR}/include/fuse/values/*")
list(TRANSFORM headers REPLACE "(.+)" "#include \"\\1\"" OUTPUT_VARIABLE lines)
list(JOIN lines "\n" lines)
file(CONFIGURE OUTPUT "${folder}/common.hpp" CONTENT "#include \"emulation/built_ins.hpp\"\n@lines@\n" @ONLY)
add_custom_command(OUTPUT "${folder}/common.hpp.gch" DEPENDS "${folder}/common.hpp" DEPFILE "${folder}/common.d"
  COMMAND "${CMAKE_CXX_COMPILER}" ${flags} -MD -MF "${folder}/common.d" -x c++-header "${folder}/common.hpp"
          -o "${folder}/common.hpp.gch" VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/tests/emulation/*.cpp")
add_library(fuse_emulated_gpu STATIC ${sources} "${folder}/common.hpp.gch")
target_link_libraries(fuse_emulated_gpu PRIVATE fuse::fuse fuse_program_options ${CMAKE_DL_LIBS})
target_include_directories(fuse_emulated_gpu PRIVATE "${PROJECT_SOURCE_DIR}/tests")
list(JOIN flags "' '" flags)
target_compile_definitions(fuse_emulated_gpu PRIVATE
  "FUSE_EMULATION_COMPILER=\"'${CMAKE_CXX_COMPILER}' '${flags}' -include '${folder}/common.hpp'\"")
