tokenstop_example(llama main.cpp llama_library)
