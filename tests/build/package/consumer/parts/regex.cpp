#include <tokenstop/regex.hpp>

int main() { return tokenstop::compile_regex({"b+"}).value()("abbc", false).length == 2 ? 0 : 1; }
