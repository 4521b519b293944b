#include <tokenstop/stop_matcher.hpp>

int main() {
  tokenstop::StopMatcher<int> matcher(tokenstop::StopSet<int>{{1, 3}, {2}});
  auto first = matcher.push(1);   // held: it may begin [1, 3]
  auto second = matcher.push(2);  // [2] matches, and the held 1 is released
  return !first.matched() && second.matched() && second.released.size() == 1 ? 0 : 1;
}
