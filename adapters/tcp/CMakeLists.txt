target_sources(framewire_internal PRIVATE
  lane_reader.cpp
  lane_writer.cpp
  page_lender.cpp
  tcp_adapter.cpp
)
