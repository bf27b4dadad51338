# No part of the simulator is linked: the runtime below the session must do with a Backend alone.
nnpa_test(backend_test nnpa_execution nnpa_stacks)
