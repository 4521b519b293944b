#include <tokenstop/tokenstop.h>

int main() { return tokenstop_error_body("chat", 400, "no", nullptr) != nullptr ? 0 : 1; }
