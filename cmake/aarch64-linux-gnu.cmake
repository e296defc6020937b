# Cross-builds for Arm64 with Debian's g++-aarch64-linux-gnu, and runs tests under qemu-user.
# FRAMEWIRE_SYSROOT names a directory that holds Arm64 packages, as docs/install.md makes one.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)

if(NOT IS_DIRECTORY "${FRAMEWIRE_SYSROOT}")
  message(FATAL_ERROR "Set FRAMEWIRE_SYSROOT to the directory that holds the Arm64 packages")
endif()
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES FRAMEWIRE_SYSROOT)
set(CMAKE_SYSROOT ${FRAMEWIRE_SYSROOT})
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L ${FRAMEWIRE_SYSROOT})

# Programs are the host's, and everything else is the sysroot's.
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${FRAMEWIRE_SYSROOT})
set(ENV{PKG_CONFIG_LIBDIR}
    ${FRAMEWIRE_SYSROOT}/usr/lib/aarch64-linux-gnu/pkgconfig:${FRAMEWIRE_SYSROOT}/usr/share/pkgconfig)
