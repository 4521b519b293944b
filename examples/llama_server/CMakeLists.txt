tokenstop_example(llama-server main.cpp http_client)
