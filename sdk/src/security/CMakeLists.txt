target_include_directories(framewire_internal SYSTEM PRIVATE ${FRAMEWIRE_XXHASH_INCLUDE_DIR})
target_link_libraries(framewire_internal PRIVATE OpenSSL::SSL OpenSSL::Crypto)
target_sources(framewire_internal PRIVATE
  allow_list.cpp
  checksum.cpp
  cipher.cpp
  key.cpp
  tls_channel.cpp
)
