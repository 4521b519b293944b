tokenstop_example(bridge main.cpp tokenstop::json tokenstop::regex)
