tokenstop_example(serve main.cpp llama_library http_client tokenstop::regex)
