# Operators describe their cost in these terms, and need nothing else of the simulator.
nnpa_layer(nnpa_host_work PUBLIC nnpa_isa)
