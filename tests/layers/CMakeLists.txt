set(check -P ${CMAKE_CURRENT_SOURCE_DIR}/check.cmake)
tokenstop_test(layers quick ${CMAKE_COMMAND} -DHEADERS=${PROJECT_SOURCE_DIR}/include/tokenstop
               ${check})

# The check must object when `header` includes `included`, in a small tree that is otherwise right.
function(must_refuse name header included complaint)
  set(tree ${CMAKE_CURRENT_BINARY_DIR}/${name})
  file(WRITE ${tree}/tokenstop.hpp "#include \"stream.hpp\"\n")
  file(WRITE ${tree}/stream.hpp "#include \"detail/stream/stage.hpp\"\n")
  file(WRITE ${tree}/detail/stream/stage.hpp "#include <string>\n")
  file(WRITE ${tree}/${header} "#include ${included}\n")
  tokenstop_test(layers:${name} quick ${CMAKE_COMMAND} -DHEADERS=${tree} ${check})
  set_tests_properties(layers:${name} PROPERTIES PASS_REGULAR_EXPRESSION "${complaint}")
endfunction()

must_refuse(direct detail/match/a.hpp [["../stream/stage.hpp"]] "match must not include stream")
must_refuse(indirect detail/support/a.hpp [["../../stream.hpp"]] "support must not include stream")
must_refuse(library stream.hpp <unistd.h> "core must not include <unistd.h>")
must_refuse(cycle detail/stream/stage.hpp <tokenstop/stream.hpp> "a cycle")
must_refuse(unsorted detail/a.hpp <string> "no known layer")
