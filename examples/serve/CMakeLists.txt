set(TOKENSTOP_LLAMA_PYTHON python3 CACHE STRING
    "A Python that has Jinja2; for the tests, also openai, anthropic, pytest and gguf")

# xgrammar installs no CMake package.
find_path(XGRAMMAR_INCLUDE_DIR xgrammar/xgrammar.h REQUIRED)
find_library(XGRAMMAR_LIBRARY xgrammar REQUIRED)

tokenstop_example(serve main.cpp llama_library http_client tokenstop::message tokenstop::regex
                  ${XGRAMMAR_LIBRARY})
target_include_directories(example_serve SYSTEM PRIVATE ${XGRAMMAR_INCLUDE_DIR})
target_compile_definitions(example_serve PRIVATE PYTHON="${TOKENSTOP_LLAMA_PYTHON}"
                           TEMPLATE_SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/chat_template.py"
                           CPPHTTPLIB_LISTEN_BACKLOG=128)
