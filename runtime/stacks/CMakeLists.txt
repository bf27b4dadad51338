nnpa_layer(nnpa_stacks PUBLIC nnpa_plan)
