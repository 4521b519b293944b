#include <tokenstop/checkpoint.hpp>

int main() { return tokenstop::Checkpoint<>::load("no such folder") ? 1 : 0; }
