find_package(Threads REQUIRED)
tokenstop_example(serve main.cpp llama_library http_client tokenstop::regex Threads::Threads)
