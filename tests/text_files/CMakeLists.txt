framewire_test(text_files_test SOURCES graph_syntax_test.cpp saved_files_test.cpp
               LIBRARIES framewire-graph)
add_dependencies(text_files_test framewire-cdi-test)
target_compile_definitions(text_files_test PRIVATE
                           FRAMEWIRE_CDI_TEST="$<TARGET_FILE:framewire-cdi-test>"
                           FRAMEWIRE_SAVED_FILES="${CMAKE_CURRENT_SOURCE_DIR}")
