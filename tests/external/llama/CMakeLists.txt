set(here ${CMAKE_CURRENT_SOURCE_DIR})
tokenstop_suite(real_model llama real_model_test.cpp)
target_link_libraries(real_model PRIVATE llama_library http_client tokenstop::checkpoint)
target_include_directories(real_model PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_compile_definitions(real_model PRIVATE CHECKPOINT="${TOKENSTOP_CHECKPOINT}")
tokenstop_test(llama_example llama bash ${here}/example_test.sh $<TARGET_FILE:example_llama>
               $<TARGET_FILE:example_replay> ${TOKENSTOP_CHECKPOINT}/model.gguf)

add_executable(write_rows write_rows.cpp)
target_link_libraries(write_rows PRIVATE tokenstop_development tokenstop::message)

foreach(name writers half_calls serve_model serve_scripted serve_template serve_forgery serve_grammar serve_http
             refusals)
  tokenstop_test(${name} llama ${TOKENSTOP_LLAMA_PYTHON} -B -m pytest -q -p no:cacheprovider
                 ${here}/${name}_test.py)
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT
    "TOKENSTOP_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};TOKENSTOP_MODEL=${TOKENSTOP_CHECKPOINT}/model.gguf")
endforeach()

tokenstop_help_test(llama llama)
tokenstop_help_test(serve llama)
tokenstop_help_test(llama-server llama)
add_custom_target(llama_programs DEPENDS real_model example_llama example_llama-server example_serve
                                         example_replay write_rows)

tokenstop_test(llama_server_answers peer real_model [peer])
tokenstop_test(llama_server_harness peer bash ${here}/server_harness_test.sh
               $<TARGET_FILE:example_llama-server> $<TARGET_FILE:example_replay>)
