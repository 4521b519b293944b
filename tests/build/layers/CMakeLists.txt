set(check -P ${CMAKE_CURRENT_SOURCE_DIR}/check.cmake)
tokenstop_test(layers quick ${CMAKE_COMMAND} -DHEADERS=${PROJECT_SOURCE_DIR}/include/tokenstop
               ${check})

# The check must object when `header` includes `included`, in a small tree that is otherwise right.
function(must_refuse name header included complaint)
  set(tree ${CMAKE_CURRENT_BINARY_DIR}/${name})
  file(WRITE ${tree}/tokenstop.hpp "#include \"stream/stream.hpp\"\n")
  file(WRITE ${tree}/stream/stream.hpp "#include \"detail/stage.hpp\"\n")
  file(WRITE ${tree}/stream/detail/stage.hpp "#include <string>\n")
  file(WRITE ${tree}/${header} "#include ${included}\n")
  tokenstop_test(layers:${name} quick ${CMAKE_COMMAND} -DHEADERS=${tree} ${check})
  set_tests_properties(layers:${name} PROPERTIES PASS_REGULAR_EXPRESSION "${complaint}")
endfunction()

must_refuse(upward match/a.hpp [["../stream/detail/stage.hpp"]] "match must not include stream")
must_refuse(entry stream/a.hpp [["../tokenstop.hpp"]] "stream must not include core")
must_refuse(library tokenstop.hpp <unistd.h> "core must not include unistd.h")
must_refuse(cycle stream/detail/stage.hpp [["../stream.hpp"]] "a cycle")
must_refuse(unsorted a.hpp <string> "no known layer")
