# Makes an outside project link FUSE_BUILT_LIBRARY, which saves it from compiling the same sources again. CMake
# reads this file at fuse's own project(), when the targets do not exist yet.

function(fuse_reuse_library)
  set_target_properties(fuse::fuse PROPERTIES
    INTERFACE_LINK_LIBRARIES "${FUSE_BUILT_LIBRARY};fuse_headers" INTERFACE_COMPILE_DEFINITIONS FUSE_COMPILED_LIBRARY)
endfunction()
cmake_language(DEFER CALL fuse_reuse_library)
