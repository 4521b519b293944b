find_package(Threads REQUIRED)
set(TOKENSTOP_LLAMA_PYTHON python3 CACHE STRING
    "A Python that has Jinja2; for the tests, also openai, anthropic, pytest and gguf")
tokenstop_example(serve main.cpp llama_library http_client tokenstop::message tokenstop::regex
                  Threads::Threads)
target_compile_definitions(example_serve PRIVATE PYTHON="${TOKENSTOP_LLAMA_PYTHON}"
                           TEMPLATE_SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/chat_template.py")
