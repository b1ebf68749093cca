# Puts the text of headers into a program, so that NVRTC can compile kernels from them at run time.

cmake_policy(VERSION 3.22)

# A project may enable CUDA after it has added fuse, so this runs when the whole project has been read.
function(fuse_note_cuda)
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  if(NOT "CUDA" IN_LIST languages)
    return()
  endif()
  set_target_properties(fuse_embedded PROPERTIES FUSE_KERNEL_LANGUAGE CUDA FUSE_TOOLKIT "${CMAKE_CUDA_COMPILER_TOOLKIT_ROOT}")
  # The library marks calls for a profiler through the toolkit's NVTX.
  target_include_directories(fuse_compiled SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
endfunction()

# Defines fuse_embedded, a static library with the text of fuse's own kernel code. It is data alone, so it suits
# programs with any flags.
function(fuse_add_embedded_library include_dir)
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/fuse_embed.cmake")
  set(source "${CMAKE_CURRENT_BINARY_DIR}/fuse_embedded/library.cpp")
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS "${include_dir}/fuse/core/*" "${include_dir}/fuse/values/*"
       "${include_dir}/fuse/kernel/*" "${include_dir}/fuse/backends/cuda/compiler/stand_ins/*")
  # The script does not read NAMES. It makes the command run again when a header is removed or renamed.
  string(SHA1 names "${headers}")
  add_custom_command(OUTPUT "${source}"
    COMMAND "${CMAKE_COMMAND}" "-DOUTPUT=${source}" "-DFUSE_INCLUDE_DIR=${include_dir}" -DNAMES=${names}
            "-DTOOLKIT=$<TARGET_PROPERTY:fuse_embedded,FUSE_TOOLKIT>" -P "${script}"
    DEPENDS "${script}" "${include_dir}/fuse/version.hpp" ${headers}
    COMMENT "Embedding fuse's kernel headers" VERBATIM)
  add_library(fuse_embedded STATIC EXCLUDE_FROM_ALL "${source}")
  target_include_directories(fuse_embedded PRIVATE "${include_dir}")
  target_compile_features(fuse_embedded PRIVATE cxx_std_20)
  target_compile_definitions(fuse_embedded PUBLIC FUSE_DETAIL_EMBEDDED_HEADERS)
  set_target_properties(fuse_embedded PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_SCAN_FOR_MODULES OFF
                                                 FUSE_KERNEL_LANGUAGE CXX FUSE_TOOLKIT "")
  cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL fuse_note_cuda)
endfunction()

# Sets `result` to a header's absolute path. CMake cannot keep every path in a list, or hand it to a build tool.
function(fuse_header_path result path)
  cmake_path(ABSOLUTE_PATH path)
  set(pair "${path};another")
  list(LENGTH pair count)
  if(NOT count EQUAL 2 OR path MATCHES "[;\\\n]|\\$<")
    message(FATAL_ERROR "fuse_kernel_headers: CMake cannot track '${path}'. A path must have no semicolon, backslash, "
                        "line break, unpaired square bracket or generator expression.")
  endif()
  set(${result} "${path}" PARENT_SCOPE)
endfunction()

# fuse_kernel_headers(<target> <header>...) lets specialised kernels use the types that the headers define.
function(fuse_kernel_headers target)
  get_target_property(type ${target} TYPE)
  get_target_property(imported ${target} IMPORTED)
  if(imported OR NOT type MATCHES "^(EXECUTABLE|(STATIC|SHARED|MODULE|OBJECT)_LIBRARY)$" OR ARGC LESS 2)
    message(FATAL_ERROR "fuse_kernel_headers takes a program or library that this project compiles, and then headers.")
  endif()
  set(headers "")
  foreach(header IN LISTS ARGN)
    fuse_header_path(header "${header}")
    list(APPEND headers "${header}")
  endforeach()
  string(SHA1 name "${target};${headers}")
  string(SUBSTRING "${name}" 0 16 name)
  set(name fuse_listing_${name})
  if(TARGET ${name})
    return()
  endif()

  # Kernels for a GPU come from files that are compiled as CUDA, so the settings for that language count.
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/fuse_embedded/${name}")
  set(settings "${folder}/$<CONFIG>_$<TARGET_PROPERTY:fuse_embedded,FUSE_KERNEL_LANGUAGE>")
  set(HEADERS "${headers}")
  set(INCLUDE_DIRECTORIES "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
  set(DEFINITIONS "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
  # Those who link a library can include its headers too, and they get only its public definitions.
  set(SHARED_DEFINITIONS "$<TARGET_PROPERTY:${target},INTERFACE_COMPILE_DEFINITIONS>")
  if(type MATCHES "^(EXECUTABLE|MODULE_LIBRARY)$")
    set(SHARED_DEFINITIONS "${DEFINITIONS}")
  endif()
  set(lists HEADERS INCLUDE_DIRECTORIES DEFINITIONS SHARED_DEFINITIONS)
  foreach(list IN LISTS lists)
    file(GENERATE OUTPUT "${folder}/$<CONFIG>_$<COMPILE_LANGUAGE>/${list}" CONTENT "${${list}}" TARGET ${target})
  endforeach()
  list(TRANSFORM lists PREPEND "${settings}/")

  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/fuse_embed.cmake")
  set(source "${folder}/listing_$<CONFIG>.cpp")
  add_custom_command(OUTPUT "${source}"
    COMMAND "${CMAKE_COMMAND}" "-DOUTPUT=${source}" -DLISTING=${name} "-DSETTINGS=${settings}" -P "${script}"
    DEPENDS "${script}" ${lists} ${headers}
    COMMENT "Embedding the kernel headers of ${target}" VERBATIM)
  # The target may belong to another folder, which does not see the command.
  add_custom_target(${name} DEPENDS "${source}")
  add_dependencies(${target} ${name})
  target_sources(${target} PRIVATE "${source}")
  foreach(config "" ${CMAKE_BUILD_TYPE} ${CMAKE_CONFIGURATION_TYPES})
    set_source_files_properties("${folder}/listing_${config}.cpp" TARGET_DIRECTORY ${target}
                                PROPERTIES GENERATED ON SKIP_UNITY_BUILD_INCLUSION ON)
  endforeach()

  # Nothing refers to the source, so the linker would leave it in a static library.
  if(type MATCHES "^(STATIC|OBJECT)_LIBRARY$")
    target_link_options(${target} INTERFACE "$<HOST_LINK:LINKER:--undefined=${name}>")
  endif()
endfunction()
